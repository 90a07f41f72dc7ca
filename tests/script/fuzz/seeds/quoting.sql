SELECT 'it''s; :a', E'\'', "é""", $$;$$, $t$ $$ $t$, (1; 2) /* /* :a */ ; */ -- ;
;
CREATE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT CASE WHEN true THEN 1 END; END;
