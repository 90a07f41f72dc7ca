-- new_order
SELECT * FROM tpcc_new_order(:warehouse, :district, :customer, :items, :suppliers, :quantities);

-- payment
SELECT * FROM tpcc_payment(:warehouse, :district, :customer_warehouse, :customer_district,
                           :customer, :last_name, :amount);

-- order_status
SELECT * FROM tpcc_order_status(:warehouse, :district, :customer, :last_name);

-- delivery
SELECT tpcc_delivery(:warehouse, :carrier);

-- stock_level
SELECT tpcc_stock_level(:warehouse, :district, :threshold);
