-- One statement a line. Each must end as it does on one MySQL, with home's definitions as there.
CREATE TABLE teams (id INT PRIMARY KEY)
CREATE TABLE users (id INT AUTO_INCREMENT PRIMARY KEY, k INT, email VARCHAR(20) UNIQUE, team INT, boss INT, FOREIGN KEY (team) REFERENCES teams (id), FOREIGN KEY (boss) REFERENCES users (id) ON DELETE SET NULL, UNIQUE (k))
-- error: 3780 CREATE TABLE posts (k BIGINT, FOREIGN KEY (k) REFERENCES users (id))
CREATE TABLE posts (k INT, a INT, b INT, FOREIGN KEY (a) REFERENCES users (id), FOREIGN KEY (k) REFERENCES users (k) MATCH FULL ON DELETE CASCADE ON UPDATE NO ACTION, KEY (a DESC, b))
ALTER TABLE posts ADD (c INT, FOREIGN KEY (c) REFERENCES teams (id)), ADD CONSTRAINT FOREIGN KEY (k) REFERENCES users (k)
CREATE UNIQUE INDEX better USING BTREE ON posts (c, b) ALGORITHM = INPLACE LOCK = NONE
-- error: 1553 DROP INDEX better ON posts
ALTER TABLE posts DROP FOREIGN KEY posts_ibfk_1, DROP CONSTRAINT posts_ibfk_2, RENAME COLUMN b TO bee
CREATE TABLE notes (id INT PRIMARY KEY, u INT, FOREIGN KEY (u) REFERENCES users (id))
-- error: 1701 TRUNCATE users
-- error: 3730 DROP TABLE teams
RENAME TABLE posts TO spare
DROP TABLE spare, notes, users, teams
