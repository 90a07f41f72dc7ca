-- condition 1: a warehouse's year-to-date total is that of its districts
SELECT count(*) = 0, count(*) AS wrong
FROM warehouse
FULL JOIN (SELECT d_w_id AS w_id, sum(d_ytd) AS paid FROM district GROUP BY 1) d USING (w_id)
WHERE w_ytd IS DISTINCT FROM paid;

-- condition 2: a district's next order id follows its newest order
SELECT count(*) = 0, count(*) AS wrong
FROM district
WHERE d_next_o_id - 1 IS DISTINCT FROM
        (SELECT max(o_id) FROM orders WHERE o_w_id = d_w_id AND o_d_id = d_id)
   OR d_next_o_id - 1 <>
        (SELECT max(no_o_id) FROM new_order WHERE no_w_id = d_w_id AND no_d_id = d_id);

-- condition 3: a district's undelivered orders have no gap
SELECT count(*) = 0, count(*) AS wrong
FROM (SELECT FROM new_order GROUP BY no_w_id, no_d_id
      HAVING max(no_o_id) - min(no_o_id) + 1 <> count(*)) gaps;

-- condition 4: a district has as many order lines as its orders say
SELECT count(*) = 0, count(*) AS wrong
FROM (SELECT o_w_id AS w, o_d_id AS d, sum(o_ol_cnt) AS said FROM orders GROUP BY 1, 2) o
FULL JOIN (SELECT ol_w_id AS w, ol_d_id AS d, count(*) AS lines FROM order_line GROUP BY 1, 2) l
  USING (w, d)
WHERE said IS DISTINCT FROM lines;
