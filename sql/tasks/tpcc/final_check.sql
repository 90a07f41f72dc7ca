-- Lines are added up by order before they are joined. The planner takes the columns of a key for
-- independent, and would otherwise look up each order's lines through the index.

-- condition 5: an order lacks a carrier exactly when it waits for delivery
SELECT count(*) = 0, count(*) AS wrong
FROM orders
FULL JOIN new_order ON (no_w_id, no_d_id, no_o_id) = (o_w_id, o_d_id, o_id)
WHERE o_id IS NULL OR (o_carrier_id IS NULL) <> (no_o_id IS NOT NULL);

-- condition 6: an order has as many lines as it says
SELECT count(*) = 0, count(*) AS wrong
FROM orders
FULL JOIN (SELECT ol_w_id, ol_d_id, ol_o_id, count(*) AS lines FROM order_line GROUP BY 1, 2, 3) l
  ON (ol_w_id, ol_d_id, ol_o_id) = (o_w_id, o_d_id, o_id)
WHERE o_ol_cnt IS DISTINCT FROM lines;

-- condition 7: a line lacks a delivery date exactly when its order lacks a carrier
SELECT count(*) = 0, count(*) AS wrong
FROM orders
JOIN (SELECT ol_w_id, ol_d_id, ol_o_id, count(*) AS lines, count(ol_delivery_d) AS dated
      FROM order_line GROUP BY 1, 2, 3) l ON (ol_w_id, ol_d_id, ol_o_id) = (o_w_id, o_d_id, o_id)
WHERE dated <> CASE WHEN o_carrier_id IS NULL THEN 0 ELSE lines END;

-- condition 8: a warehouse's year-to-date total is that of its history
SELECT count(*) = 0, count(*) AS wrong
FROM warehouse
FULL JOIN (SELECT h_w_id, sum(h_amount) AS paid FROM history GROUP BY 1) h ON h_w_id = w_id
WHERE w_ytd IS DISTINCT FROM paid;

-- condition 9: a district's year-to-date total is that of its history
SELECT count(*) = 0, count(*) AS wrong
FROM district
FULL JOIN (SELECT h_w_id, h_d_id, sum(h_amount) AS paid FROM history GROUP BY 1, 2) h
  ON (h_w_id, h_d_id) = (d_w_id, d_id)
WHERE d_ytd IS DISTINCT FROM paid;

-- condition 10: a customer's balance is what was delivered less what the history says was paid
SELECT count(*) = 0, count(*) AS wrong
FROM customer
FULL JOIN (SELECT h_c_w_id AS c_w_id, h_c_d_id AS c_d_id, h_c_id AS c_id, sum(h_amount) AS paid
           FROM history GROUP BY 1, 2, 3) h USING (c_w_id, c_d_id, c_id)
FULL JOIN (SELECT o_w_id AS c_w_id, o_d_id AS c_d_id, o_c_id AS c_id, sum(amount) AS delivered
           FROM (SELECT ol_w_id, ol_d_id, ol_o_id, sum(ol_amount) AS amount FROM order_line
                 WHERE ol_delivery_d IS NOT NULL AND ol_amount <> 0 GROUP BY 1, 2, 3) l
           JOIN orders ON (ol_w_id, ol_d_id, ol_o_id) = (o_w_id, o_d_id, o_id)
           GROUP BY 1, 2, 3) o USING (c_w_id, c_d_id, c_id)
WHERE c_balance IS DISTINCT FROM coalesce(delivered, 0) - coalesce(paid, 0);

-- The specification's form, without the deliveries, holds only until the first of them.
-- condition 11: a district's delivered orders are the 2,100 loaded and its customers' deliveries
SELECT count(*) = 0, count(*) AS wrong
FROM (SELECT o_w_id AS w, o_d_id AS d, count(*) AS placed FROM orders GROUP BY 1, 2) o
FULL JOIN (SELECT no_w_id AS w, no_d_id AS d, count(*) AS waiting FROM new_order GROUP BY 1, 2) n
  USING (w, d)
FULL JOIN (SELECT c_w_id AS w, c_d_id AS d, sum(c_delivery_cnt) AS deliveries
           FROM customer GROUP BY 1, 2) c USING (w, d)
WHERE coalesce(placed, 0) - coalesce(waiting, 0) IS DISTINCT FROM 2100 + deliveries;

-- condition 12: a customer's balance and payments add up to what was delivered
SELECT count(*) = 0, count(*) AS wrong
FROM customer
FULL JOIN (SELECT o_w_id AS c_w_id, o_d_id AS c_d_id, o_c_id AS c_id, sum(amount) AS delivered
           FROM (SELECT ol_w_id, ol_d_id, ol_o_id, sum(ol_amount) AS amount FROM order_line
                 WHERE ol_delivery_d IS NOT NULL AND ol_amount <> 0 GROUP BY 1, 2, 3) l
           JOIN orders ON (ol_w_id, ol_d_id, ol_o_id) = (o_w_id, o_d_id, o_id)
           GROUP BY 1, 2, 3) o USING (c_w_id, c_d_id, c_id)
WHERE c_balance + c_ytd_payment IS DISTINCT FROM coalesce(delivered, 0);

-- stock: each row counts the lines ordered since the load, and holds 10 to 100
SELECT count(*) = 0, count(*) AS wrong
FROM stock
FULL JOIN (SELECT ol_supply_w_id, ol_i_id, sum(ol_quantity) AS quantity, count(*) AS lines,
                  count(*) FILTER (WHERE ol_supply_w_id <> ol_w_id) AS remote
           FROM order_line WHERE ol_o_id > 3000 GROUP BY 1, 2) l
  ON (ol_supply_w_id, ol_i_id) = (s_w_id, s_i_id)
WHERE (s_ytd, s_order_cnt, s_remote_cnt) IS DISTINCT FROM
        (coalesce(quantity, 0), coalesce(lines, 0), coalesce(remote, 0))
   OR (s_quantity BETWEEN 10 AND 100) IS NOT TRUE;
