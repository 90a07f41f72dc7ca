INSERT INTO commit_ledger VALUES (:writer, :id);
