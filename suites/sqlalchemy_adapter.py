"""A pytest plug-in that points SQLAlchemy's tests at the server, and records their outcomes."""

from urllib.parse import quote

from outcomes import LOGIN, record


def pytest_load_initial_conftests(args):
    account = f"{LOGIN['user']}:{quote(LOGIN['password'], safe='')}"
    args.append(f"--dburi=mysql+pymysql://{account}@{LOGIN['host']}:{LOGIN['port']}/{LOGIN['database']}?charset=utf8mb4")


def pytest_collection():
    """The proxy refuses a foreign key between two databases, and one fixture for hundreds of tests would make one.

    The suite lets a backend say so. The tests that it then skips count as failed, since they pass on plain MySQL.
    """
    from sqlalchemy.testing import config, exclusions

    if LOGIN["user"] != "root":
        type(config.requirements).cross_schema_fk_reflection = property(lambda _: exclusions.closed())


def pytest_runtest_logreport(report):
    if report.failed:
        crash = getattr(report.longrepr, "reprcrash", None)
        record(report.nodeid, crash.message if crash else str(report.longrepr))
    elif report.skipped or report.when == "call":
        record(report.nodeid, report.outcome)
