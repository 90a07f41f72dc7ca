"""Makes the server misbehave on tables that pgconc has yet to create."""


def add_trigger(database, table, body, when="BEFORE INSERT OR UPDATE OR DELETE"):
    """Runs `body`, in PL/pgSQL, for each row changed in pgconc's `table`.

    With `when` as "COMMIT", it runs at the commit of each update.
    """
    trigger = f"TRIGGER sabotage {when} ON pgconc.{table}"
    if when == "COMMIT":
        trigger = f"CONSTRAINT TRIGGER sabotage AFTER UPDATE ON pgconc.{table} INITIALLY DEFERRED"
    database.query(f"""
        CREATE FUNCTION sabotage() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN {body}; RETURN coalesce(NEW, OLD); END $$;

        CREATE FUNCTION attach() RETURNS event_trigger LANGUAGE plpgsql AS $$
        BEGIN
          IF EXISTS (SELECT FROM pg_event_trigger_ddl_commands()
                     WHERE object_identity = 'pgconc.{table}') THEN
            CREATE {trigger} FOR EACH ROW EXECUTE FUNCTION public.sabotage();
          END IF;
        END $$;

        CREATE EVENT TRIGGER attach ON ddl_command_end WHEN TAG IN ('CREATE TABLE')
        EXECUTE FUNCTION attach()""")
