-- the children and the holds add up to the commits
SELECT children + holds BETWEEN :committed AND :committed + :unknown, children, holds
FROM (SELECT count(*) AS children FROM hot_parent_child) AS child,
     (SELECT count(*) AS holds FROM hot_parent_hold) AS hold;
