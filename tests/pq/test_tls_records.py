"""A proxy that ends TLS, and fills its records to their 16 kB as PostgreSQL never does.

Recent releases of libpq, such as 15.20, read a whole record themselves. To see the stall that
pgconc prevents, put an older one on LD_LIBRARY_PATH.
"""

import pytest
from proxy import Proxy

pytestmark = [
    pytest.mark.usefixtures("each_transport"),
    pytest.mark.parametrize("tls_version", ["TLSv1.3"]),
]

READY = b"Z\0\0\0\5"


class Gatherer(Proxy):
    """An answer is held until it is whole, and then sent with one write, with `ending` after it."""

    def __init__(self, database, ending=b""):
        super().__init__(database)
        self.answers, self.ending = {}, ending

    def pass_answer(self, client, data):
        self.answers[client] = self.answers.get(client, b"") + data
        if self.answers[client][-6:-1] == READY:
            client.sendall(self.answers.pop(client) + self.ending)


@pytest.mark.parametrize("scheduler", ["--clients", "--threads"])
def test_the_end_of_a_full_record_is_not_left_unread(pgconc, database, once, scheduler):
    # The first record ends inside the second row, which leaves libpq too little room for the next.
    script = pgconc.write("s.sql", "SELECT repeat('x', 10500) FROM generate_series(1, 3)")
    with Gatherer(database) as proxy:
        load = ["--dsn", proxy.dsn, *once[2:], "-f", script, scheduler, 1, "-t", 2]
        (cell,) = pgconc.json(*load)["cells"]
    assert (cell["summary"]["committed"], cell["runs"][0]["outages"]) == (2, [])


def test_a_message_that_follows_an_answer_is_no_harm_at_the_hand_over(pgconc, database, once):
    status = b"padding\0" + b"x" * 15000 + b"\0"
    with Gatherer(database, b"S" + (4 + len(status)).to_bytes(4, "big") + status) as proxy:
        load = ["--dsn", proxy.dsn, *once[2:], "-f", pgconc.write("s.sql", "SELECT 1"), "-c", 1]
        (cell,) = pgconc.json(*load, "-t", 2)["cells"]
    assert (cell["summary"]["committed"], cell["runs"][0]["outages"]) == (2, [])
