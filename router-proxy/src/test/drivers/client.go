// go-sql-driver's part of DriverMatrix. The argument names the protocol, and standard input has the queries.
package main

import (
	"bufio"
	"database/sql"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// read prints a result and returns its rows, with text as strings so that it can be written back.
func read(db *sql.DB, query string, argument any) (all [][]any) {
	rows := must(db.Query(query, argument))
	columns := must(rows.ColumnTypes())
	for rows.Next() {
		row, pointers := make([]any, len(columns)), make([]any, len(columns))
		for i := range row {
			pointers[i] = &row[i]
		}
		must(0, rows.Scan(pointers...))
		for i, column := range columns {
			kind := column.DatabaseTypeName()
			fmt.Printf("%s %s %#v\n", column.Name(), kind, row[i])
			binary := slices.Contains([]string{"BINARY", "VARBINARY", "BLOB", "BIT", "GEOMETRY"}, kind)
			if bytes, ok := row[i].([]byte); ok && !binary {
				row[i] = string(bytes)
			}
		}
		all = append(all, row)
	}
	return must(all, rows.Err())
}

func copyOf(row []any, offset int64) []any {
	return append([]any{row[0].(int64) + offset}, row[1:]...)
}

func main() {
	config := mysql.NewConfig()
	config.Net, config.Addr = "tcp", "127.0.0.1:"+os.Getenv("MYSQL_TCP_PORT")
	config.User, config.Passwd = os.Getenv("MYSQL_USER"), os.Getenv("MYSQL_PWD")
	config.DBName = os.Getenv("MYSQL_DATABASE")
	config.InterpolateParams = os.Args[1] == "text"
	db := sql.OpenDB(must(mysql.NewConnector(config)))
	defer db.Close()

	for queries := bufio.NewScanner(os.Stdin); queries.Scan(); {
		read(db, queries.Text(), 2)
	}

	rows := read(db, "SELECT * FROM every_type WHERE id > ? ORDER BY id", 0)
	markers := "(?" + strings.Repeat(", ?", len(rows[0])-1) + ")"
	insert := "INSERT INTO every_type VALUES " + markers
	var together []any
	for _, row := range rows {
		fmt.Println(must(must(db.Exec(insert, copyOf(row, 10)...)).RowsAffected()))
		together = append(together, copyOf(row, 20)...)
	}
	fmt.Println(must(must(db.Exec(insert+strings.Repeat(", "+markers, len(rows)-1), together...)).RowsAffected()))

	transaction := must(db.Begin())
	fmt.Println(must(must(transaction.Exec("DELETE FROM every_type")).RowsAffected()))
	must(0, transaction.Rollback())
	_, duplicate := db.Exec(insert, rows[0]...)
	fmt.Println(duplicate.(*mysql.MySQLError).Number)
	id := must(must(db.Exec("INSERT INTO numbered (note) VALUES (?)", "new")).LastInsertId())
	read(db, "SELECT note FROM numbered WHERE id = ?", id)
}
