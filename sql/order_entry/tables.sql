-- pgconc fills these tables by COPY, and then builds indexes.sql.
--
-- Free space in a page lets an update stay there and touch no index. The few rows of warehouse and
-- district change all the time, and a Delivery rewrites an order's ten lines at once. Running
-- totals are wider than the specification's, which an unpaced run would overflow.
CREATE TABLE warehouse (
  w_id int NOT NULL,
  w_ytd numeric(18,2),
  w_tax numeric(4,4),
  w_name varchar(10),
  w_street_1 varchar(20), w_street_2 varchar(20), w_city varchar(20),
  w_state char(2), w_zip char(9)
) WITH (fillfactor = 10);

CREATE TABLE district (
  d_w_id int NOT NULL, d_id int NOT NULL,
  d_next_o_id int,
  d_ytd numeric(18,2),
  d_tax numeric(4,4),
  d_name varchar(10),
  d_street_1 varchar(20), d_street_2 varchar(20), d_city varchar(20),
  d_state char(2), d_zip char(9)
) WITH (fillfactor = 10);

CREATE TABLE customer (
  c_w_id int NOT NULL, c_d_id int NOT NULL, c_id int NOT NULL,
  c_payment_cnt int, c_delivery_cnt int,
  c_since timestamp,
  c_balance numeric(18,2), c_ytd_payment numeric(18,2),
  c_credit_lim numeric(12,2), c_discount numeric(4,4), c_credit char(2),
  c_last varchar(16) COLLATE "C", c_first varchar(16) COLLATE "C", c_middle char(2),
  c_street_1 varchar(20), c_street_2 varchar(20), c_city varchar(20),
  c_state char(2), c_zip char(9),
  c_phone char(16),
  c_data varchar(500)
) WITH (fillfactor = 85);

CREATE TABLE history (
  h_c_w_id int, h_c_d_id int, h_c_id int,
  h_w_id int, h_d_id int,
  h_date timestamp,
  h_amount numeric(6,2),
  h_data varchar(24)
);

CREATE TABLE orders (
  o_w_id int NOT NULL, o_d_id int NOT NULL, o_id int NOT NULL,
  o_c_id int, o_carrier_id int, o_ol_cnt int, o_all_local int,
  o_entry_d timestamp
) WITH (fillfactor = 85);

CREATE TABLE new_order (no_w_id int NOT NULL, no_d_id int NOT NULL, no_o_id int NOT NULL);

CREATE TABLE order_line (
  ol_w_id int NOT NULL, ol_d_id int NOT NULL, ol_o_id int NOT NULL, ol_number int NOT NULL,
  ol_i_id int, ol_supply_w_id int,
  ol_delivery_d timestamp,
  ol_quantity int,
  ol_amount numeric(6,2),
  ol_dist_info char(24)
) WITH (fillfactor = 80);

CREATE TABLE item (
  i_id int NOT NULL,
  i_im_id int,
  i_price numeric(5,2),
  i_name varchar(24),
  i_data varchar(50)
);

CREATE TABLE stock (
  s_w_id int NOT NULL, s_i_id int NOT NULL,
  s_ytd bigint, s_quantity int, s_order_cnt int, s_remote_cnt int,
  s_dist_01 char(24), s_dist_02 char(24), s_dist_03 char(24), s_dist_04 char(24),
  s_dist_05 char(24), s_dist_06 char(24), s_dist_07 char(24), s_dist_08 char(24),
  s_dist_09 char(24), s_dist_10 char(24),
  s_data varchar(50)
) WITH (fillfactor = 90);

-- No plan depends on the random text, and sorting samples of it is most of the work of ANALYZE.
DO $$
DECLARE
  command text;
BEGIN
  FOR command IN
    SELECT format('ALTER TABLE %s ALTER %I SET STATISTICS 0', attrelid::regclass, attname)
    FROM pg_attribute
    WHERE attrelid = ANY ('{customer,history,order_line,item,stock}'::regclass[])
      AND atttypid IN ('varchar'::regtype, 'bpchar'::regtype) AND attname <> 'c_last'
  LOOP
    EXECUTE command;
  END LOOP;
END $$;
