from conftest import Server


class Standby(Server):
    """A streaming copy of `primary`, which knows it as "spare"."""

    def __init__(self, primary):
        super().__init__(primary.pg_bin, cluster_name="spare")
        self.primary = primary

    def create(self):
        source = ["-h", self.primary.folder, "-U", "postgres"]
        self.run(self.pg_bin / "pg_basebackup", *source, "-N", "-R", "-c", "fast", "-D", "data")
