-- begin
BEGIN;

-- read customer
SELECT w_tax, c_discount, c_last, c_credit
FROM warehouse, customer
WHERE w_id = :warehouse AND c_w_id = w_id AND c_d_id = :district AND c_id = :customer;

-- take order id
UPDATE district SET d_next_o_id = d_next_o_id + 1
WHERE d_w_id = :warehouse AND d_id = :district
RETURNING d_next_o_id - 1, d_tax;

-- read item
SELECT i_price, i_name, i_data FROM item WHERE i_id = :item;

-- take stock
UPDATE stock
SET s_quantity = s_quantity - :quantity + CASE WHEN s_quantity - :quantity < 10 THEN 91 ELSE 0 END,
    s_ytd = s_ytd + :quantity,
    s_order_cnt = s_order_cnt + 1,
    s_remote_cnt = s_remote_cnt + :remote
WHERE s_w_id = :supplier AND s_i_id = :item
RETURNING (ARRAY[s_dist_01, s_dist_02, s_dist_03, s_dist_04, s_dist_05,
                 s_dist_06, s_dist_07, s_dist_08, s_dist_09, s_dist_10])[:district],
          s_quantity, s_data;

-- insert order
INSERT INTO orders (o_w_id, o_d_id, o_id, o_c_id, o_ol_cnt, o_all_local, o_entry_d)
VALUES (:warehouse, :district, :order, :customer, :lines, :all_local, LOCALTIMESTAMP);

-- queue order
INSERT INTO new_order (no_w_id, no_d_id, no_o_id) VALUES (:warehouse, :district, :order);

-- insert line
INSERT INTO order_line (ol_w_id, ol_d_id, ol_o_id, ol_number, ol_i_id, ol_supply_w_id,
                        ol_quantity, ol_amount, ol_dist_info)
VALUES (:warehouse, :district, :order, :number, :item, :supplier,
        :quantity, CAST(:price AS numeric) * :quantity, :dist_info);

-- commit
COMMIT;

-- roll back
ROLLBACK;
