CREATE TABLE select_for_update_with_fk_parent (id bigint PRIMARY KEY);
CREATE TABLE select_for_update_with_fk_child (
  id int PRIMARY KEY,
  parent_id bigint NOT NULL REFERENCES select_for_update_with_fk_parent
);
INSERT INTO select_for_update_with_fk_parent SELECT generate_series(1, :rows);
INSERT INTO select_for_update_with_fk_child SELECT id, id FROM generate_series(1, :rows) AS id;
