"""A pytest plug-in that points SQLAlchemy's tests at the server, and records their outcomes."""

from urllib.parse import quote

from outcomes import LOGIN, record

UNMET_REQUIREMENTS = ["cross_schema_fk_reflection", "has_temp_table", "temp_table_reflection", "temp_table_reflect_indexes"]


def pytest_load_initial_conftests(args):
    account = f"{LOGIN['user']}:{quote(LOGIN['password'], safe='')}"
    args.append(f"--dburi=mysql+pymysql://{account}@{LOGIN['host']}:{LOGIN['port']}/{LOGIN['database']}?charset=utf8mb4")


def pytest_collection():
    """Declares two limits of the proxy, which fixtures of hundreds of tests would meet: a foreign key between two
    databases, and a temporary table in one while another is used.

    The suite lets a backend do so. The tests that it then skips count as failed, since they pass on plain MySQL.
    """
    from sqlalchemy.testing import config, exclusions

    if LOGIN["user"] != "root":
        for requirement in UNMET_REQUIREMENTS:
            setattr(type(config.requirements), requirement, property(lambda _: exclusions.closed()))


def pytest_runtest_logreport(report):
    if report.failed:
        crash = getattr(report.longrepr, "reprcrash", None)
        record(report.nodeid, crash.message if crash else str(report.longrepr))
    elif report.skipped or report.when == "call":
        record(report.nodeid, report.outcome)
