-- begin
BEGIN;

-- find customer
SELECT (array_agg(c_id ORDER BY c_first))[(count(*) + 1) / 2]
FROM customer WHERE c_w_id = :warehouse AND c_d_id = :district AND c_last = :last_name;

-- One statement has one snapshot, so even at read committed it cannot straddle a Delivery.
-- read last order
SELECT c_first, c_middle, c_last, c_balance, o_id, o_entry_d, o_carrier_id,
       ol_i_id, ol_supply_w_id, ol_quantity, ol_amount, ol_delivery_d
FROM customer,
     LATERAL (SELECT o_id, o_entry_d, o_carrier_id FROM orders
              WHERE o_w_id = c_w_id AND o_d_id = c_d_id AND o_c_id = c_id
              ORDER BY o_id DESC LIMIT 1) AS latest,
     order_line
WHERE c_w_id = :warehouse AND c_d_id = :district AND c_id = :customer
  AND ol_w_id = c_w_id AND ol_d_id = c_d_id AND ol_o_id = o_id;

-- commit
COMMIT;
