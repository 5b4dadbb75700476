-- Connector/J and the mysql client
/* mysql-connector-j */SELECT  @@session.auto_increment_increment AS auto_increment_increment, @@character_set_client AS character_set_client, @@license AS license, @@transaction_isolation AS transaction_isolation
SET character_set_results = NULL
SET NAMES utf8mb4 COLLATE utf8mb4_0900_ai_ci
SET autocommit=1
SET SQL_SELECT_LIMIT=DEFAULT
SET net_write_timeout=600
set session transaction read write
SELECT @@session.transaction_read_only
select @@version_comment limit 1
select DATABASE(), USER() limit 1
SHOW FULL TABLES FROM `db` LIKE 'x'
SHOW FULL COLUMNS FROM `t1` FROM `db` LIKE '%'
SHOW INDEX FROM `t1` FROM `db`
SHOW WARNINGS
SAVEPOINT `5f0e_1`
SELECT TABLE_SCHEMA AS TABLE_CAT, NULL AS TABLE_SCHEM, CASE WHEN TABLE_TYPE='BASE TABLE' THEN 'TABLE' ELSE TABLE_TYPE END AS TABLE_TYPE FROM INFORMATION_SCHEMA.TABLES WHERE TABLE_NAME LIKE '%' HAVING TABLE_TYPE IN ('TABLE',null) ORDER BY TABLE_TYPE
SELECT UPPER(CASE WHEN LOCATE('UNSIGNED', UPPER(COLUMN_TYPE)) != 0 THEN CONCAT(DATA_TYPE, ' UNSIGNED') ELSE DATA_TYPE END) AS TYPE_NAME, IF(EXTRA LIKE '%auto_increment%','YES','NO') AS IS_AUTOINCREMENT, 65535 AS BUFFER_LENGTH FROM INFORMATION_SCHEMA.COLUMNS
INSERT INTO t1 VALUES (x'00ff', _binary'\0\'', 1.0E10, -1, null, '2024-01-01 00:00:00.0'),(b'1', N'a', 1E-5, 1, 1, 1)
-- Hibernate
select o1_0.id,o1_0.total,c1_0.name from orders o1_0 left join customers c1_0 on c1_0.id=o1_0.customer_id where o1_0.status like ? escape '\\' order by o1_0.id desc limit ?,?
select avg(cast(o1_0.quantity as float(53))),cast(o1_0.id as char),cast(o1_0.id as signed),cast(o1_0.placed as datetime(6)) from orders o1_0
select timestampadd(microsecond,(?)/1e3,o1_0.placed),timestampdiff(day,o1_0.placed,current_timestamp(6)),extract(year from o1_0.placed),localtimestamp(6) from orders o1_0
select o1_0.id from orders o1_0 where o1_0.id=? for update of o1_0 skip locked
select o1_0.id from orders o1_0 where (o1_0.a,o1_0.b) in ((?,?),(?,?)) and not(o1_0.a<=>?) and lower(o1_0.note) like replace(?,'\\','\\\\') for share nowait
select case when o1_0.note is null then 1 else 0 end,trim(BOTH ' ' from o1_0.note),character_length(o1_0.note),date '2024-01-01' from orders o1_0 where exists(select 1 from (select 1) d(c) where 1=0)
select next_val as id_val from orders_seq for update
update orders_seq set next_val= ? where next_val=?
update orders o1_0 join customers c1_0 on c1_0.id=o1_0.customer_id set o1_0.status=?,o1_0.version=(o1_0.version+1) where c1_0.name=?
delete o1_0 from orders o1_0 where o1_0.id in (select t.id from (select 1 id) t)
insert into orders (status,id) values (?,?) as tr  on duplicate key update status=tr.status
insert into orders values ( )
create table orders (paid bit not null, total decimal(38,2), weight float(53), id bigint not null auto_increment, ref binary(16), status enum ('NEW','PAID'), rank_ tinyint check (rank_ between 0 and 2), primary key (id)) engine=InnoDB
create temporary table if not exists HT_orders(id bigint not null, primary key (id))
alter table orders add constraint FKab12 foreign key (customer_id) references customers (id)
alter table orders drop foreign key FKab12
alter table orders add constraint UKab12 unique (ref)
alter table orders modify column note varchar(255) not null
create index by_status on orders (status)
drop table if exists orders
-- Flyway
SELECT @@GLOBAL.ENFORCE_GTID_CONSISTENCY
select VARIABLE_VALUE from performance_schema.global_variables where variable_name = 'pxc_strict_mode'
SELECT variable_name FROM performance_schema.user_variables_by_thread WHERE variable_value IS NOT NULL
SELECT SUBSTRING_INDEX(USER(),'@',1)
SELECT GET_LOCK(?,10)
SELECT SUM(found) FROM ((SELECT 1 as found FROM information_schema.tables WHERE table_schema=?) UNION ALL (SELECT 1 as found FROM information_schema.views WHERE table_schema=? LIMIT 1)) as all_found
SET foreign_key_checks=?, sql_safe_updates=?
SELECT COUNT(1) FROM information_schema.schemata WHERE schema_name=? LIMIT 1
CREATE TABLE `db`.`history` (`installed_rank` INT NOT NULL, `installed_on` TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP, `success` BOOL NOT NULL, CONSTRAINT `history_pk` PRIMARY KEY (`installed_rank`)) ENGINE=InnoDB
CREATE INDEX `history_s_idx` ON `db`.`history` (`success`)
USE `db`
-- mysqldump, and its dumps
/*!40100 SET @@SQL_MODE='' */
/*!40103 SET TIME_ZONE='+00:00' */
/*!80000 SET SESSION information_schema_stats_expiry=0 */
SET SESSION NET_READ_TIMEOUT= 86400, SESSION NET_WRITE_TIMEOUT= 86400
SET SQL_QUOTE_SHOW_CREATE=1
SET SESSION character_set_results = 'binary'
SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ
START TRANSACTION /*!40100 WITH CONSISTENT SNAPSHOT */
SHOW VARIABLES LIKE 'gtid\_mode'
LOCK TABLES `t1` READ /*!32311 LOCAL */,`t2` READ /*!32311 LOCAL */
show table status like 't1'
show fields from `t1`
show create table `t1`
SHOW TRIGGERS LIKE 't1'
SHOW FUNCTION STATUS WHERE Db = 'db'
show events
ROLLBACK TO SAVEPOINT sp
SELECT /*!40001 SQL_NO_CACHE */ * FROM `t1`
SELECT COLUMN_NAME, JSON_EXTRACT(HISTOGRAM, '$."number-of-buckets-specified"') FROM information_schema.COLUMN_STATISTICS WHERE SCHEMA_NAME = 'db';
/*!40014 SET @OLD_UNIQUE_CHECKS=@@UNIQUE_CHECKS, UNIQUE_CHECKS=0 */
/*!50503 SET NAMES utf8mb4 */
/*!40000 ALTER TABLE `t1` DISABLE KEYS */
/*!50001 DROP VIEW IF EXISTS `v`*/
/*!50001 CREATE ALGORITHM=UNDEFINED */ /*!50013 DEFINER=`root`@`localhost` SQL SECURITY DEFINER */ /*!50001 VIEW `v` AS select `t1`.`a` AS `a` from (`t1` join `t2` on((`t1`.`a` = `t2`.`a`))) */
/*!50003 CREATE*/ /*!50017 DEFINER=`root`@`%`*/ /*!50003 TRIGGER `g` BEFORE INSERT ON `t1` FOR EACH ROW SET NEW.a = 1 */
CREATE TABLE `t1` (`a` int NOT NULL /*!80023 INVISIBLE */, `c` varchar(9) CHARACTER SET latin1 COLLATE latin1_bin DEFAULT (_utf8mb4'x'), `g` int GENERATED ALWAYS AS ((`a` + 1)) VIRTUAL, KEY `i` (`c`(3)) /*!80000 INVISIBLE */) ENGINE=InnoDB AUTO_INCREMENT=7 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci /*!50100 PARTITION BY HASH (`a`) PARTITIONS 2 */
-- sysbench
CREATE TABLE sbtest1(id INTEGER NOT NULL AUTO_INCREMENT, k INTEGER DEFAULT '0' NOT NULL, c CHAR(120) DEFAULT '' NOT NULL, PRIMARY KEY (id)) /*! ENGINE = innodb */
CREATE INDEX k_1 ON sbtest1(k)
INSERT INTO sbtest1(k, c) VALUES(1, 'a'),(2, 'b')
SELECT DISTINCT c FROM sbtest1 WHERE id BETWEEN ? AND ? ORDER BY c
SELECT SUM(k) FROM sbtest1 WHERE id BETWEEN ? AND ?
UPDATE sbtest1 SET k=k+1 WHERE id=?
-- The constructs of TPC-H
select flag, sum(price * (1 - discount) * (1 + tax)) as charge, avg(quantity) from items where shipped <= date '1998-12-01' - interval '90' day group by flag order by flag
select sum(price * discount) from items where shipped < date '1994-01-01' + interval '1' year and discount between .06 - 0.01 and .06 + 0.01
select y, sum(case when land = 'x' then volume else 0 end) / sum(volume) from (select extract(year from placed) as y, price as volume, n2.name as land from items, lands n1, lands n2) as sales group by y
select part, sum(cost) as value from stock group by part having sum(cost) > (select sum(cost) * 0.0001000000 from stock) order by value desc
select n, count(*) from (select c.id, count(o.id) from customers c left outer join orders o on c.id = o.customer and o.note not like '%a%b%' group by c.id) as counted (id, n) group by n
create view takings (supplier, total) as select supplier, sum(price) from items group by supplier
select count(distinct supplier) from stock where size in (1, 2) and supplier not in (select id from suppliers where note like '%x%')
select name from items i1 where exists (select * from items i2 where i2.id = i1.id) and not exists (select * from items i3 where i3.supplier <> i1.supplier) limit 100;
select substring(phone from 1 for 2) as code from customers where substring(phone from 1 for 2) in ('13', '31') and balance > (select 0.2 * avg(balance) from customers)
