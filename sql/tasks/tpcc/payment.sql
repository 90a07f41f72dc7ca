-- begin
BEGIN;

-- find customer
SELECT (array_agg(c_id ORDER BY c_first))[(count(*) + 1) / 2]
FROM customer WHERE c_w_id = :warehouse AND c_d_id = :district AND c_last = :last_name;

-- pay warehouse
UPDATE warehouse SET w_ytd = w_ytd + :amount WHERE w_id = :warehouse
RETURNING w_name, w_street_1, w_street_2, w_city, w_state, w_zip;

-- pay district
UPDATE district SET d_ytd = d_ytd + :amount WHERE d_w_id = :warehouse AND d_id = :district
RETURNING d_name, d_street_1, d_street_2, d_city, d_state, d_zip;

-- charge customer
UPDATE customer
SET c_balance = c_balance - :amount,
    c_ytd_payment = c_ytd_payment + :amount,
    c_payment_cnt = c_payment_cnt + 1,
    c_data = CASE c_credit WHEN 'BC' THEN left(:remark || c_data, 500) ELSE c_data END
WHERE c_w_id = :warehouse AND c_d_id = :district AND c_id = :customer
RETURNING c_first, c_middle, c_last, c_street_1, c_street_2, c_city, c_state, c_zip, c_phone,
          c_since, c_credit, c_credit_lim, c_discount, c_balance,
          CASE c_credit WHEN 'BC' THEN left(c_data, 200) END;

-- insert history
INSERT INTO history (h_c_w_id, h_c_d_id, h_c_id, h_w_id, h_d_id, h_date, h_amount, h_data)
VALUES (:customer_warehouse, :customer_district, :customer, :warehouse, :district, LOCALTIMESTAMP,
        :amount, :warehouse_name || '    ' || :district_name);

-- commit
COMMIT;
