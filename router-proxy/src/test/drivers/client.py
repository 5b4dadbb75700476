"""PyMySQL's part of DriverMatrix. It has only the text protocol. Standard input has the queries."""
import os
import sys

import pymysql

connection = pymysql.connect(
    host="127.0.0.1", port=int(os.environ["MYSQL_TCP_PORT"]), user=os.environ["MYSQL_USER"],
    password=os.environ["MYSQL_PWD"], database=os.environ["MYSQL_DATABASE"])
cursor = connection.cursor()

for query in sys.stdin.read().splitlines():
    cursor.execute(query.replace("?", "%s"), (2,))
    print([column[:2] for column in cursor.description], ascii(cursor.fetchall()))

cursor.execute("SELECT * FROM every_type ORDER BY id")
rows = cursor.fetchall()
insert = "INSERT INTO every_type VALUES (" + ", ".join(["%s"] * len(rows[0])) + ")"
for row in rows:
    print(cursor.execute(insert, (row[0] + 10, *row[1:])))
print(cursor.executemany(insert, [(row[0] + 20, *row[1:]) for row in rows]))
connection.commit()

print(cursor.execute("DELETE FROM every_type"))
connection.rollback()
try:
    cursor.execute(insert, rows[0])
except pymysql.IntegrityError as error:
    print(error.args[0])
cursor.execute("INSERT INTO numbered (note) VALUES (%s)", ("new",))
cursor.execute("SELECT note FROM numbered WHERE id = %s", (cursor.lastrowid,))
print(cursor.fetchall())
connection.close()
