"""A shop on SQLAlchemy's ORM and psycopg 3, with three mistakes that read committed lets through.

`shop.py DSN create` makes its tables. `shop.py DSN run COUNT` runs that many transactions on each
of four threads, and prints how many of each kind committed.
"""

import json
import random
import sys
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import psycopg
from sqlalchemy import ForeignKey, String, UniqueConstraint, create_engine, func, select, update
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column, relationship

THREADS, PRODUCTS, CUSTOMERS, CARDS = 4, 20, 10, 6


class Base(DeclarativeBase):
    pass


class Product(Base):
    __tablename__ = "products"
    id: Mapped[int] = mapped_column(primary_key=True)
    stock: Mapped[int]


class Customer(Base):
    __tablename__ = "customers"
    id: Mapped[int] = mapped_column(primary_key=True)
    email: Mapped[str] = mapped_column(String(40), unique=True)
    token: Mapped[uuid.UUID] = mapped_column(unique=True, default=uuid.uuid4)


class Order(Base):
    __tablename__ = "orders"
    id: Mapped[int] = mapped_column(primary_key=True)
    customer_id: Mapped[int] = mapped_column(ForeignKey("customers.id"))
    lines: Mapped[list["OrderLine"]] = relationship()


class OrderLine(Base):
    __tablename__ = "order_lines"
    __table_args__ = (UniqueConstraint("order_id", "product_id"),)
    id: Mapped[int] = mapped_column(primary_key=True)
    order_id: Mapped[int] = mapped_column(ForeignKey("orders.id"))
    product_id: Mapped[int] = mapped_column(ForeignKey("products.id"))
    quantity: Mapped[int]


class Wallet(Base):
    """Customer N has the wallets 2N - 1 and 2N."""

    __tablename__ = "wallets"
    id: Mapped[int] = mapped_column(primary_key=True)
    customer_id: Mapped[int] = mapped_column(ForeignKey("customers.id"), index=True)
    balance: Mapped[int]


class GiftCard(Base):
    __tablename__ = "gift_cards"
    id: Mapped[int] = mapped_column(primary_key=True)
    credit: Mapped[int]


def buy(session, draw):
    """A lost update: it writes a stock that it computed from a read."""
    product = session.get(Product, min(draw.randint(1, PRODUCTS), draw.randint(1, PRODUCTS)))
    quantity = draw.randint(1, 3)
    product.stock -= quantity
    session.flush()
    line = OrderLine(product_id=product.id, quantity=quantity)
    session.add(Order(customer_id=draw.randint(1, CUSTOMERS), lines=[line]))
    session.commit()


def withdraw(session, draw):
    """Write skew: it checks the sum of two wallets, and takes from one."""
    customer, amount = draw.randint(1, CUSTOMERS), draw.randint(1, 50)
    total = session.scalar(select(func.sum(Wallet.balance)).where(Wallet.customer_id == customer))
    if total >= amount:
        chosen = update(Wallet).where(Wallet.id == 2 * customer - draw.randint(0, 1))
        session.execute(chosen.values(balance=Wallet.balance - amount))
    session.commit()


def move_credit(session, draw):
    """A deadlock: it locks two cards in any order."""
    source, target = draw.sample(range(1, CARDS + 1), 2)
    amount = draw.randint(1, 50)
    for card, credit in (source, GiftCard.credit - amount), (target, GiftCard.credit + amount):
        session.execute(update(GiftCard).where(GiftCard.id == card).values(credit=credit))
    session.commit()


def sign_up(session, draw):
    session.add(Customer(email=f"user{draw.getrandbits(48)}@example.com"))
    session.commit()


def browse(session, draw):
    wanted = draw.sample(range(1, PRODUCTS + 1), draw.randint(1, 5))
    session.scalars(select(Product).where(Product.id.in_(wanted))).all()


def create(engine):
    Base.metadata.create_all(engine)
    with Session(engine) as session:
        session.add_all(Product(stock=100_000) for _ in range(PRODUCTS))
        session.add_all(Customer(email=f"first{n}@example.com") for n in range(CUSTOMERS))
        session.add_all(GiftCard(credit=100_000) for _ in range(CARDS))
        session.flush()
        session.add_all(
            Wallet(customer_id=1 + n // 2, balance=100_000) for n in range(2 * CUSTOMERS)
        )
        session.commit()


def attempt(engine, kind, seed):
    try:
        with Session(engine) as session:
            kind(session, random.Random(seed))
        return True
    except OperationalError as error:
        if not isinstance(error.orig, psycopg.errors.DeadlockDetected):
            raise
        return False


def serve(engine, thread, count):
    draw = random.Random(thread)
    kinds = draw.choices([buy, withdraw, move_credit, sign_up, browse], [7, 4, 3, 1, 5], k=count)
    for kind in kinds:
        seed = draw.getrandbits(64)
        while not attempt(engine, kind, seed):
            pass
    return Counter(kind.__name__ for kind in kinds)


def main(dsn, command, count=0):
    engine = create_engine(
        "postgresql+psycopg://", creator=lambda: psycopg.connect(dsn), pool_pre_ping=True
    )
    if command == "create":
        create(engine)
        return
    with ThreadPoolExecutor(THREADS) as pool:
        counts = pool.map(lambda thread: serve(engine, thread, int(count)), range(THREADS))
        print(json.dumps(sum(counts, Counter())))


if __name__ == "__main__":
    main(*sys.argv[1:])
