-- begin
BEGIN;

-- The locking read moves on to the next order if another Delivery takes this one first.
-- take oldest order
DELETE FROM new_order
WHERE no_w_id = :warehouse AND no_d_id = :district
  AND no_o_id = (SELECT no_o_id FROM new_order WHERE no_w_id = :warehouse AND no_d_id = :district
                 ORDER BY no_o_id LIMIT 1 FOR UPDATE)
RETURNING no_o_id;

-- set carrier
UPDATE orders SET o_carrier_id = :carrier
WHERE o_w_id = :warehouse AND o_d_id = :district AND o_id = :order
RETURNING o_c_id;

-- stamp lines
WITH stamped AS (
  UPDATE order_line SET ol_delivery_d = LOCALTIMESTAMP
  WHERE ol_w_id = :warehouse AND ol_d_id = :district AND ol_o_id = :order
  RETURNING ol_amount
)
SELECT sum(ol_amount) FROM stamped;

-- credit customer
UPDATE customer SET c_balance = c_balance + :amount, c_delivery_cnt = c_delivery_cnt + 1
WHERE c_w_id = :warehouse AND c_d_id = :district AND c_id = :customer;

-- commit
COMMIT;
