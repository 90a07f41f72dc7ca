-- every child still has its own parent
SELECT count(*) = :rows, count(*) AS pairs
FROM select_for_update_all_fk_child AS child
JOIN select_for_update_all_fk_parent AS parent ON parent.id = child.parent_id AND parent.id = child.id;

-- A row keeps the number of the last transaction that locked it in xmax.
-- every child was locked
SELECT :committed = 0 OR count(*) = :rows, count(*) AS locked
FROM select_for_update_all_fk_child WHERE xmax <> '0';
