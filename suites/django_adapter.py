"""Settings for Django's tests, and a runner that records their outcomes."""

import unittest

import pymysql
from django.test.runner import DiscoverRunner
from outcomes import LANE, LOGIN, record

pymysql.install_as_MySQLdb()

DATABASES = {
    alias: {
        "ENGINE": "django.db.backends.mysql",
        "HOST": LOGIN["host"],
        "PORT": LOGIN["port"],
        "USER": LOGIN["user"],
        "PASSWORD": LOGIN["password"],
        "NAME": LOGIN["database"],
        "TEST": {"NAME": f"{LOGIN['database']}_{LANE}_{alias}"},
    }
    for alias in ("default", "other")
}
SECRET_KEY = "only for tests"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
USE_TZ = False
TEST_RUNNER = "django_adapter.Runner"


class Result(unittest.TextTestResult):
    def addSuccess(self, test):
        super().addSuccess(test)
        record(test.id(), "passed")

    def addSkip(self, test, reason):
        super().addSkip(test, reason)
        if not hasattr(test, "test_case"):  # A skipped subtest leaves its test without an outcome, on both sides.
            record(test.id(), "skipped")

    def addError(self, test, error):
        super().addError(test, error)
        self.record_failure(test, error)

    def addFailure(self, test, error):
        super().addFailure(test, error)
        self.record_failure(test, error)

    def addSubTest(self, test, subtest, error):
        super().addSubTest(test, subtest, error)
        if error:
            self.record_failure(test, error)

    @staticmethod
    def record_failure(test, error):
        record(test.id(), f"{error[0].__name__}: {error[1]}")


class Runner(DiscoverRunner):
    def get_resultclass(self):
        return Result
