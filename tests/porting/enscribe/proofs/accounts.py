"""The files of bank.cc, and their audit."""

from collections import Counter, defaultdict

ACCOUNTS = 40
OPENING_BALANCE = 500_000_000


def opening_commands(system):
    (system.folder / "opening").write_text(
        "".join(f"{number:02} {OPENING_BALANCE}\n" for number in range(ACCOUNTS)))
    return """
        SET EXT (1000, 1000)
        CREATE HISTORY, TYPE E, AUDIT
        SET TYPE K, REC 12, KEYLEN 2, ALTKEY ("BL", KEYOFF 3, KEYLEN 9), ALTFILE (0, BALANCES)
        CREATE ACCOUNTS; COPY ./opening, ACCOUNTS; ALTER ACCOUNTS, AUDIT
        """


def ids(outcome, lines):
    return {int(line.split()[1]) for line in lines if line.startswith(outcome)}


def audit(system, committed, aborted):
    legs = defaultdict(list)
    moved = Counter()
    for entry in filter(None, system.records("HISTORY")):
        transfer, account, amount = map(int, entry.split())
        legs[transfer].append(amount)
        moved[account] += amount
    assert not committed - legs.keys(), "an acknowledged commit is lost"
    assert not aborted & legs.keys(), "an aborted transfer is there"
    assert not {transfer: amounts for transfer, amounts in legs.items()
                if len(amounts) != 2 or sum(amounts) != 0}, "part of a transfer is there"
    balances = [(number, OPENING_BALANCE + moved[number]) for number in range(ACCOUNTS)]
    assert system.records("ACCOUNTS") == [f"{number:02} {balance}" for number, balance in balances]
    assert system.records("BALANCES") == sorted(f"BL{balance}{number:02}"
                                                for number, balance in balances)
