CREATE TABLE hot_parent (id int PRIMARY KEY);
CREATE TABLE hot_parent_child (parent_id int NOT NULL REFERENCES hot_parent);
-- Holders leave their trace here, since an update of the parent would take a lock of its own.
CREATE TABLE hot_parent_hold (parent_id int NOT NULL);
INSERT INTO hot_parent VALUES (1);
