// mysql2's part of DriverMatrix. The argument names the protocol, and standard input has the queries.
const fs = require('node:fs');
const mysql = require('mysql2/promise');

async function main() {
  const connection = await mysql.createConnection({
    host: '127.0.0.1',
    port: Number(process.env.MYSQL_TCP_PORT),
    user: process.env.MYSQL_USER,
    password: process.env.MYSQL_PWD,
    database: process.env.MYSQL_DATABASE,
    charset: 'utf8mb4',
    rowsAsArray: true,
    // These keep every value whole, so that it can be written back.
    supportBigNumbers: true,
    dateStrings: true,
    jsonStrings: true,
    typeCast: (field, next) => (field.type === 'GEOMETRY' ? field.buffer() : next()),
  });
  const run = (sql, values) => connection[process.argv[2] === 'binary' ? 'execute' : 'query'](sql, values);

  for (const query of fs.readFileSync(0, 'utf8').split('\n')) {
    const [rows, columns] = await run(query, [2]);
    console.log(JSON.stringify([columns.map((column) => [column.name, column.columnType]), rows]));
  }

  const [rows] = await run('SELECT * FROM every_type ORDER BY id');
  const copy = (row, offset) => [row[0] + offset, ...row.slice(1)];
  const markers = `(${rows[0].map(() => '?')})`;
  const insert = 'INSERT INTO every_type VALUES ';
  for (const row of rows) {
    console.log((await run(insert + markers, copy(row, 10)))[0].affectedRows);
  }
  console.log((await run(insert + rows.map(() => markers), rows.flatMap((row) => copy(row, 20))))[0].affectedRows);
  const [{ changedRows }] = await run('UPDATE every_type SET tiny = 127 WHERE id > ?', [20]);
  console.log(changedRows);

  await connection.beginTransaction();
  console.log((await run('DELETE FROM every_type'))[0].affectedRows);
  await connection.rollback();
  await run(insert + markers, rows[0]).catch((error) => console.log(error.errno));
  const [{ insertId }] = await run('INSERT INTO numbered (note) VALUES (?)', ['new']);
  console.log((await run('SELECT note FROM numbered WHERE id = ?', [insertId]))[0]);
  await connection.end();
}

main();
