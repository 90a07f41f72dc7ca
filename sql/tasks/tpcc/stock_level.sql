-- begin
BEGIN;

-- read next order id
SELECT d_next_o_id FROM district WHERE d_w_id = :warehouse AND d_id = :district;

-- count low stock
SELECT count(*) FROM stock
WHERE s_w_id = :warehouse AND s_quantity < :threshold
  AND s_i_id = ANY (ARRAY(SELECT ol_i_id FROM order_line
                          WHERE ol_w_id = :warehouse AND ol_d_id = :district
                            AND ol_o_id >= :next_order - 20 AND ol_o_id < :next_order));

-- commit
COMMIT;
