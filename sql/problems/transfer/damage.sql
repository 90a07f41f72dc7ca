SELECT abs(25 * 1000 - coalesce(sum(balance), 0)) FROM transfer_account;
