-- The nine tables outlast a run, so its new orders are counted from this total before it.
CREATE TABLE tpcc_opening (next_order_ids bigint);
INSERT INTO tpcc_opening SELECT sum(d_next_o_id) FROM district;

-- The function style. Nested loops take rows in the order of their outer side, which keeps the
-- locks in order. Without the generic plan, the arrays would have each call planned anew.
CREATE FUNCTION tpcc_new_order(
  w int, d int, c int, items int[], suppliers int[], quantities int[],
  OUT order_id int, OUT last_name text, OUT credit text, OUT total numeric, OUT names text[],
  OUT prices numeric[], OUT in_stock int[], OUT brands text[]
) LANGUAGE plpgsql
SET enable_hashjoin = off SET enable_mergejoin = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
  discount numeric;
  warehouse_tax numeric;
  district_tax numeric;
BEGIN
  SELECT w_tax, c_discount, c_last, c_credit INTO STRICT warehouse_tax, discount, last_name, credit
  FROM warehouse, customer WHERE w_id = w AND c_w_id = w AND c_d_id = d AND c_id = c;

  UPDATE district SET d_next_o_id = d_next_o_id + 1 WHERE d_w_id = w AND d_id = d
  RETURNING d_next_o_id - 1, d_tax INTO STRICT order_id, district_tax;

  INSERT INTO orders (o_w_id, o_d_id, o_id, o_c_id, o_ol_cnt, o_all_local, o_entry_d)
  VALUES (w, d, order_id, c, cardinality(items), (w = ALL (suppliers))::int, LOCALTIMESTAMP);
  INSERT INTO new_order (no_w_id, no_d_id, no_o_id) VALUES (w, d, order_id);

  -- A statement changes a row only once, so the lines of one item are added up first. Adding 91
  -- whenever the quantity falls below 10 is arithmetic modulo 91, whatever the order of the lines.
  WITH taken AS (
    UPDATE stock
    SET s_quantity = 100 - (100 - s_quantity + wanted) % 91,
        s_ytd = s_ytd + wanted,
        s_order_cnt = s_order_cnt + cardinality(numbers),
        s_remote_cnt = s_remote_cnt + CASE s_w_id WHEN w THEN 0 ELSE cardinality(numbers) END
    FROM (SELECT suppliers[n] AS supplier, items[n] AS id, sum(quantities[n]) AS wanted,
                 array_agg(n) AS numbers
          FROM generate_subscripts(items, 1) AS n GROUP BY 1, 2 ORDER BY 1, 2) AS merged
    WHERE s_w_id = supplier AND s_i_id = id
    RETURNING numbers, s_w_id, s_i_id, s_quantity, s_data,
              CASE d WHEN 1 THEN s_dist_01 WHEN 2 THEN s_dist_02 WHEN 3 THEN s_dist_03
                     WHEN 4 THEN s_dist_04 WHEN 5 THEN s_dist_05 WHEN 6 THEN s_dist_06
                     WHEN 7 THEN s_dist_07 WHEN 8 THEN s_dist_08 WHEN 9 THEN s_dist_09
                     ELSE s_dist_10 END AS dist_info
  ), line AS (
    SELECT unnest(numbers) AS n, s_w_id, s_quantity, dist_info, i_id, i_name, i_price,
           CASE WHEN i_data LIKE '%ORIGINAL%' AND s_data LIKE '%ORIGINAL%' THEN 'B' ELSE 'G' END
             AS brand
    FROM taken JOIN item ON i_id = s_i_id
  ), inserted AS (
    INSERT INTO order_line (ol_w_id, ol_d_id, ol_o_id, ol_number, ol_i_id, ol_supply_w_id,
                            ol_quantity, ol_amount, ol_dist_info)
    SELECT w, d, order_id, n, i_id, s_w_id, quantities[n], quantities[n] * i_price, dist_info
    FROM line
  )
  SELECT sum(quantities[n] * i_price), array_agg(i_name), array_agg(i_price),
         array_agg(s_quantity), array_agg(brand)
  INTO total, names, prices, in_stock, brands FROM line;

  IF cardinality(names) IS DISTINCT FROM cardinality(items) THEN
    RAISE 'item number is not valid' USING ERRCODE = 'OE001';
  END IF;
  total = round(total * (1 - discount) * (1 + warehouse_tax + district_tax), 2);
END $$;

CREATE FUNCTION tpcc_customer_by_name(w int, d int, last_name text) RETURNS int
LANGUAGE plpgsql STABLE AS $$
DECLARE
  ids int[] = ARRAY(SELECT c_id FROM customer
                    WHERE c_w_id = w AND c_d_id = d AND c_last = last_name ORDER BY c_first);
BEGIN
  RETURN ids[(cardinality(ids) + 1) / 2];
END $$;

-- Here and in tpcc_order_status, customer 0 stands for the one with the last name.
CREATE FUNCTION tpcc_payment(
  w int, d int, c_w int, c_d int, INOUT c int, last_name text, amount numeric,
  OUT warehouse_address text, OUT district_address text, OUT customer_details text
) LANGUAGE plpgsql AS $$
DECLARE
  warehouse_name text;
  district_name text;
BEGIN
  IF c = 0 THEN
    c = tpcc_customer_by_name(c_w, c_d, last_name);
  END IF;

  UPDATE warehouse SET w_ytd = w_ytd + amount WHERE w_id = w
  RETURNING w_name, concat_ws(' ', w_street_1, w_street_2, w_city, w_state, w_zip)
  INTO STRICT warehouse_name, warehouse_address;

  UPDATE district SET d_ytd = d_ytd + amount WHERE d_w_id = w AND d_id = d
  RETURNING d_name, concat_ws(' ', d_street_1, d_street_2, d_city, d_state, d_zip)
  INTO STRICT district_name, district_address;

  UPDATE customer
  SET c_balance = c_balance - amount,
      c_ytd_payment = c_ytd_payment + amount,
      c_payment_cnt = c_payment_cnt + 1,
      c_data = CASE c_credit
                 WHEN 'BC' THEN left(concat_ws(' ', c, c_d, c_w, d, w, amount, c_data), 500)
                 ELSE c_data END
  WHERE c_w_id = c_w AND c_d_id = c_d AND c_id = c
  RETURNING concat_ws(' ', c_first, c_middle, c_last, c_street_1, c_street_2, c_city, c_state,
                      c_zip, c_phone, c_since, c_credit, c_credit_lim, c_discount, c_balance,
                      CASE c_credit WHEN 'BC' THEN left(c_data, 200) END)
  INTO STRICT customer_details;

  INSERT INTO history (h_c_w_id, h_c_d_id, h_c_id, h_w_id, h_d_id, h_date, h_amount, h_data)
  VALUES (c_w, c_d, c, w, d, LOCALTIMESTAMP, amount, warehouse_name || '    ' || district_name);
END $$;

CREATE FUNCTION tpcc_order_status(w int, d int, c int, last_name text)
RETURNS TABLE (first varchar, middle char, last varchar, balance numeric, order_id int,
               entered timestamp, carrier int, item_id int, supplier int, quantity int,
               amount numeric, delivered timestamp)
LANGUAGE plpgsql STABLE AS $$
BEGIN
  IF c = 0 THEN
    c = tpcc_customer_by_name(w, d, last_name);
  END IF;
  RETURN QUERY
  SELECT c_first, c_middle, c_last, c_balance, o_id, o_entry_d, o_carrier_id,
         ol_i_id, ol_supply_w_id, ol_quantity, ol_amount, ol_delivery_d
  FROM customer,
       (SELECT o_id, o_entry_d, o_carrier_id FROM orders
        WHERE o_w_id = w AND o_d_id = d AND o_c_id = c ORDER BY o_id DESC LIMIT 1) AS latest,
       order_line
  WHERE c_w_id = w AND c_d_id = d AND c_id = c AND ol_w_id = w AND ol_d_id = d AND ol_o_id = o_id;
END $$;

-- Returns the orders that it delivered, one for each district that had any.
CREATE FUNCTION tpcc_delivery(w int, carrier int) RETURNS int[] LANGUAGE plpgsql AS $$
DECLARE
  order_id int;
  c int;
  amount numeric;
  delivered int[];
BEGIN
  FOR d IN 1 .. 10 LOOP
    DELETE FROM new_order
    WHERE no_w_id = w AND no_d_id = d
      AND no_o_id = (SELECT no_o_id FROM new_order WHERE no_w_id = w AND no_d_id = d
                     ORDER BY no_o_id LIMIT 1 FOR UPDATE)
    RETURNING no_o_id INTO order_id;
    CONTINUE WHEN NOT FOUND;

    UPDATE orders SET o_carrier_id = carrier WHERE o_w_id = w AND o_d_id = d AND o_id = order_id
    RETURNING o_c_id INTO STRICT c;

    WITH stamped AS (
      UPDATE order_line SET ol_delivery_d = LOCALTIMESTAMP
      WHERE ol_w_id = w AND ol_d_id = d AND ol_o_id = order_id
      RETURNING ol_amount
    )
    SELECT sum(ol_amount) INTO amount FROM stamped;

    UPDATE customer SET c_balance = c_balance + amount, c_delivery_cnt = c_delivery_cnt + 1
    WHERE c_w_id = w AND c_d_id = d AND c_id = c;
    delivered = delivered || order_id;
  END LOOP;
  RETURN delivered;
END $$;

CREATE FUNCTION tpcc_stock_level(w int, d int, threshold int) RETURNS bigint
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan AS $$
DECLARE
  next_order int;
BEGIN
  SELECT d_next_o_id INTO STRICT next_order FROM district WHERE d_w_id = w AND d_id = d;
  RETURN (SELECT count(*) FROM stock
          WHERE s_w_id = w AND s_quantity < threshold
            AND s_i_id = ANY (ARRAY(SELECT ol_i_id FROM order_line
                                    WHERE ol_w_id = w AND ol_d_id = d
                                      AND ol_o_id >= next_order - 20 AND ol_o_id < next_order)));
END $$;

-- Otherwise a run would step over the dead rows that the runs before it left in the busiest tables.
VACUUM warehouse, district, new_order;
