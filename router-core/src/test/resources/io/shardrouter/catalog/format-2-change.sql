-- Dumped from a router that was killed during an ADD COLUMN that had reached one of two shards.
-- replica set one
CREATE DATABASE /*!32312 IF NOT EXISTS*/ `${database}` /*!40100 DEFAULT CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci */ /*!80016 DEFAULT ENCRYPTION='N' */;
USE `${database}`;
CREATE TABLE `lands` (
  `id` int NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci;
INSERT INTO `lands` VALUES (1),(2);
CREATE TABLE `notes` (
  `id` int NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci;
INSERT INTO `notes` VALUES (1);
CREATE TABLE `orders` (
  `id` int NOT NULL AUTO_INCREMENT,
  `item` varchar(9) DEFAULT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci;
CREATE DATABASE /*!32312 IF NOT EXISTS*/ `${database}__catalog` /*!40100 DEFAULT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin */ /*!80016 DEFAULT ENCRYPTION='N' */;
USE `${database}__catalog`;
CREATE TABLE `cut_overs` (
  `shard` varchar(64) COLLATE utf8mb4_bin NOT NULL,
  `attempt` char(16) COLLATE utf8mb4_bin NOT NULL,
  `phase` varchar(16) COLLATE utf8mb4_bin NOT NULL,
  `decided_on` varchar(64) COLLATE utf8mb4_bin DEFAULT NULL,
  PRIMARY KEY (`shard`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
CREATE TABLE `global_indexes` (
  `name` varchar(64) COLLATE utf8mb4_bin NOT NULL,
  `table_name` varchar(64) COLLATE utf8mb4_bin NOT NULL,
  `index_name` varchar(64) COLLATE utf8mb4_bin NOT NULL,
  `signature` varchar(64) COLLATE utf8mb4_bin NOT NULL,
  `state` varchar(16) COLLATE utf8mb4_bin NOT NULL,
  `checkpoint` mediumtext COLLATE utf8mb4_bin,
  `error` text COLLATE utf8mb4_bin,
  PRIMARY KEY (`name`),
  KEY `table_name` (`table_name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
CREATE TABLE `job_shards` (
  `job_id` bigint NOT NULL,
  `name` varchar(64) COLLATE utf8mb4_bin NOT NULL,
  `is_source` tinyint(1) NOT NULL,
  `first_hash` bigint unsigned NOT NULL,
  `last_hash` bigint unsigned NOT NULL,
  `replica_set` varchar(64) COLLATE utf8mb4_bin NOT NULL,
  `schema_name` varchar(64) COLLATE utf8mb4_bin NOT NULL,
  `expected_bytes` bigint NOT NULL,
  PRIMARY KEY (`job_id`,`name`),
  KEY `name` (`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
CREATE TABLE `job_values` (
  `job_id` bigint NOT NULL,
  `name` varchar(400) COLLATE utf8mb4_bin NOT NULL,
  `value` mediumtext COLLATE utf8mb4_bin NOT NULL,
  PRIMARY KEY (`job_id`,`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
CREATE TABLE `jobs` (
  `id` bigint NOT NULL AUTO_INCREMENT,
  `kind` varchar(16) COLLATE utf8mb4_bin NOT NULL,
  `command` text COLLATE utf8mb4_bin NOT NULL,
  `reason` text COLLATE utf8mb4_bin,
  `phase` varchar(16) COLLATE utf8mb4_bin NOT NULL,
  `epoch` bigint NOT NULL DEFAULT '0',
  `runner` varchar(300) COLLATE utf8mb4_bin DEFAULT NULL,
  `done_bytes` bigint NOT NULL DEFAULT '0',
  `total_bytes` bigint NOT NULL DEFAULT '0',
  `bytes_per_second` bigint NOT NULL DEFAULT '0',
  `lag_millis` bigint NOT NULL DEFAULT '0',
  `note` text COLLATE utf8mb4_bin,
  `failure` text COLLATE utf8mb4_bin,
  `created_at` datetime(3) NOT NULL,
  `updated_at` datetime(6) NOT NULL,
  `ended_at` datetime(3) DEFAULT NULL,
  PRIMARY KEY (`id`),
  KEY `ended_at` (`ended_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
CREATE TABLE `repeated_ids` (
  `table_name` varchar(64) COLLATE utf8mb4_bin NOT NULL,
  `checkpoint` mediumtext COLLATE utf8mb4_bin,
  `finding` text COLLATE utf8mb4_bin,
  PRIMARY KEY (`table_name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
CREATE TABLE `replaced_tables` (
  `table_name` varchar(64) COLLATE utf8mb4_bin NOT NULL,
  `schema_version` bigint NOT NULL,
  PRIMARY KEY (`table_name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
CREATE TABLE `replica_sets` (
  `name` varchar(64) COLLATE utf8mb4_bin NOT NULL,
  `number` int NOT NULL DEFAULT '0',
  PRIMARY KEY (`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `replica_sets` VALUES ('one',0),('two',1);
CREATE TABLE `schema_change_steps` (
  `change_id` bigint NOT NULL,
  `schema_name` varchar(64) COLLATE utf8mb4_bin NOT NULL,
  `digest_before` char(64) COLLATE utf8mb4_bin NOT NULL,
  `done` tinyint(1) NOT NULL DEFAULT '0',
  PRIMARY KEY (`change_id`,`schema_name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `schema_change_steps` VALUES (4,'${database}__s1','c032c9d761233b5088469a4ace021f0600afb53656b387adb9be5d4aabf23785',1),(4,'${database}__s2','c032c9d761233b5088469a4ace021f0600afb53656b387adb9be5d4aabf23785',0);
CREATE TABLE `schema_change_tables` (
  `change_id` bigint NOT NULL,
  `table_name` varchar(64) COLLATE utf8mb4_bin NOT NULL,
  `restarts_ids` tinyint(1) NOT NULL,
  PRIMARY KEY (`change_id`,`table_name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `schema_change_tables` VALUES (4,'orders',0);
CREATE TABLE `schema_changes` (
  `id` bigint NOT NULL AUTO_INCREMENT,
  `state` varchar(16) COLLATE utf8mb4_bin NOT NULL,
  `kind` varchar(16) COLLATE utf8mb4_bin NOT NULL,
  `home_first` tinyint(1) NOT NULL,
  `home_statement` longtext COLLATE utf8mb4_bin NOT NULL,
  `shard_statement` longtext COLLATE utf8mb4_bin NOT NULL,
  `undo_statement` longtext COLLATE utf8mb4_bin,
  `settings` text COLLATE utf8mb4_bin NOT NULL,
  `error` text COLLATE utf8mb4_bin,
  `started_at` timestamp(3) NOT NULL DEFAULT CURRENT_TIMESTAMP(3),
  `shard_undo_statement` longtext COLLATE utf8mb4_bin,
  `checks` text COLLATE utf8mb4_bin,
  `checkpoint` mediumtext COLLATE utf8mb4_bin,
  `rules` mediumtext COLLATE utf8mb4_bin,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=5 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `schema_changes` VALUES (4,'applying','alter',0,'ALTER TABLE orders ADD COLUMN price INT NOT NULL DEFAULT 7','ALTER TABLE orders ADD COLUMN price INT NOT NULL DEFAULT 7','ALTER TABLE `orders` DROP COLUMN `price`','SET sql_mode = \'ONLY_FULL_GROUP_BY,STRICT_TRANS_TABLES,NO_ZERO_IN_DATE,NO_ZERO_DATE,ERROR_FOR_DIVISION_BY_ZERO,NO_ENGINE_SUBSTITUTION\', lock_wait_timeout = 60, timestamp = 1798690284.265472, time_zone = @@GLOBAL.time_zone, foreign_key_checks = @@GLOBAL.foreign_key_checks, explicit_defaults_for_timestamp = @@GLOBAL.explicit_defaults_for_timestamp, collation_connection = \'utf8mb4_0900_ai_ci\'',NULL,'2026-12-31 04:11:24.582',NULL,NULL,NULL,NULL);
CREATE TABLE `sequences` (
  `table_name` varchar(64) COLLATE utf8mb4_bin NOT NULL,
  `epoch` bigint NOT NULL,
  `reserved` bigint unsigned NOT NULL,
  `highest_explicit` bigint unsigned NOT NULL DEFAULT '0',
  `used_in_epoch` tinyint(1) NOT NULL DEFAULT '0',
  PRIMARY KEY (`table_name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `sequences` VALUES ('orders',-1928306269704776626,1024,0,1);
CREATE TABLE `servers` (
  `host` varchar(255) COLLATE utf8mb4_bin NOT NULL,
  `port` int NOT NULL,
  `replica_set` varchar(64) COLLATE utf8mb4_bin NOT NULL,
  `zone` varchar(255) COLLATE utf8mb4_bin DEFAULT NULL,
  PRIMARY KEY (`replica_set`,`host`,`port`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `servers` VALUES ('127.0.0.1',${one},'one',NULL),('127.0.0.1',${two},'two',NULL);
CREATE TABLE `shards` (
  `name` varchar(64) COLLATE utf8mb4_bin NOT NULL,
  `first_hash` bigint unsigned NOT NULL,
  `last_hash` bigint unsigned NOT NULL,
  `replica_set` varchar(64) COLLATE utf8mb4_bin NOT NULL,
  `schema_name` varchar(64) COLLATE utf8mb4_bin NOT NULL,
  `state` varchar(16) COLLATE utf8mb4_bin NOT NULL DEFAULT 'serving',
  `since_map_version` bigint NOT NULL DEFAULT '1',
  `drop_at` datetime(3) DEFAULT NULL,
  PRIMARY KEY (`name`),
  UNIQUE KEY `schema_name` (`schema_name`),
  KEY `drop_at` (`drop_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `shards` VALUES ('s1',0,9223372036854775807,'one','${database}__s1','serving',1,NULL),('s2',9223372036854775808,18446744073709551615,'two','${database}__s2','serving',1,NULL);
CREATE TABLE `state` (
  `singleton` tinyint(1) NOT NULL DEFAULT '1',
  `format_version` int NOT NULL,
  `catalog_id` char(16) COLLATE utf8mb4_bin NOT NULL,
  `home_replica_set` varchar(64) COLLATE utf8mb4_bin NOT NULL,
  `ready` tinyint(1) NOT NULL DEFAULT '0',
  `schema_version` bigint NOT NULL DEFAULT '1',
  `map_version` bigint NOT NULL DEFAULT '1',
  `servers_version` bigint NOT NULL DEFAULT '1',
  `sequences_version` bigint NOT NULL DEFAULT '1',
  `next_shard_number` bigint NOT NULL,
  `last_change` bigint NOT NULL DEFAULT '0',
  `compared_on` char(36) COLLATE utf8mb4_bin NOT NULL DEFAULT '',
  PRIMARY KEY (`singleton`),
  CONSTRAINT `state_chk_1` CHECK ((`singleton` = true))
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `state` VALUES (1,2,'7c6ea78541883ff5','one',1,5,1,3,1,3,4,'97b3a877-04cd-11f2-add8-02fc00000001');
CREATE TABLE `table_rules` (
  `table_name` varchar(64) COLLATE utf8mb4_bin NOT NULL,
  `shard_key` varchar(64) COLLATE utf8mb4_bin DEFAULT NULL,
  `unique_per_shard` tinyint(1) NOT NULL,
  `key_column` varchar(64) COLLATE utf8mb4_bin DEFAULT NULL,
  `global_indexes` text COLLATE utf8mb4_bin,
  `indexes_due` tinyint(1) NOT NULL DEFAULT '1',
  `derived` tinyint(1) NOT NULL DEFAULT '0',
  `former_keys` text COLLATE utf8mb4_bin,
  PRIMARY KEY (`table_name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `table_rules` VALUES ('lands','[none: the catalog has a newer format. Upgrade shard-router]',0,NULL,NULL,0,0,NULL),('orders','[none: the catalog has a newer format. Upgrade shard-router]',0,'id',NULL,0,0,NULL);
CREATE DATABASE /*!32312 IF NOT EXISTS*/ `${database}__commits` /*!40100 DEFAULT CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci */ /*!80016 DEFAULT ENCRYPTION='N' */;
USE `${database}__commits`;
CREATE TABLE `bookmarks` (
  `slot` tinyint unsigned NOT NULL,
  `uses` bigint NOT NULL DEFAULT '0',
  PRIMARY KEY (`slot`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `bookmarks` (`slot`) VALUES (0),(1),(2),(3),(4),(5),(6),(7),(8),(9),(10),(11),(12),(13),(14),(15),(16),(17),(18),(19),(20),(21),(22),(23),(24),(25),(26),(27),(28),(29),(30),(31),(32),(33),(34),(35),(36),(37),(38),(39),(40),(41),(42),(43),(44),(45),(46),(47),(48),(49),(50),(51),(52),(53),(54),(55),(56),(57),(58),(59),(60),(61),(62),(63);
CREATE TABLE `marks` (
  `slot` tinyint unsigned NOT NULL,
  `g0` varbinary(8000) NOT NULL DEFAULT '',
  `g1` varbinary(8000) NOT NULL DEFAULT '',
  `g2` varbinary(8000) NOT NULL DEFAULT '',
  `g3` varbinary(8000) NOT NULL DEFAULT '',
  `g4` varbinary(8000) NOT NULL DEFAULT '',
  `g5` varbinary(8000) NOT NULL DEFAULT '',
  `g6` varbinary(8000) NOT NULL DEFAULT '',
  `g7` varbinary(8000) NOT NULL DEFAULT '',
  PRIMARY KEY (`slot`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `marks` (`slot`) VALUES (0),(1),(2),(3),(4),(5),(6),(7),(8),(9),(10),(11),(12),(13),(14),(15),(16),(17),(18),(19),(20),(21),(22),(23),(24),(25),(26),(27),(28),(29),(30),(31),(32),(33),(34),(35),(36),(37),(38),(39),(40),(41),(42),(43),(44),(45),(46),(47),(48),(49),(50),(51),(52),(53),(54),(55),(56),(57),(58),(59),(60),(61),(62),(63),(64),(65),(66),(67),(68),(69),(70),(71),(72),(73),(74),(75),(76),(77),(78),(79),(80),(81),(82),(83),(84),(85),(86),(87),(88),(89),(90),(91),(92),(93),(94),(95);
CREATE TABLE `acted_on` (
  `kind` varchar(16) COLLATE utf8mb4_bin NOT NULL,
  `name` varchar(128) COLLATE utf8mb4_bin NOT NULL,
  `number` bigint unsigned NOT NULL,
  `detail` longtext COLLATE utf8mb4_bin NOT NULL,
  PRIMARY KEY (`kind`,`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `acted_on` VALUES ('OUTCOME','1',1,'#Thu Dec 31 04:11:22 UTC 2026\napplied=1\n'),('OUTCOME','2',2,'#Thu Dec 31 04:11:22 UTC 2026\napplied=1\n');
CREATE TABLE `decisions` (
  `xid` varbinary(64) NOT NULL,
  `committed` tinyint(1) NOT NULL,
  `participants` varchar(2000) COLLATE utf8mb4_bin NOT NULL DEFAULT '',
  `decided_at` timestamp(3) NOT NULL DEFAULT CURRENT_TIMESTAMP(3),
  PRIMARY KEY (`xid`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `decisions` VALUES (0x376336656137383534313838336666352D626334356231393962666638383563352D30303030303030303030303030303031,1,'two','2026-12-31 04:11:23.148'),(0x376336656137383534313838336666352D626334356231393962666638383563352D30303030303030303030303030303032,1,'two','2026-12-31 04:11:23.671');
CREATE DATABASE /*!32312 IF NOT EXISTS*/ `${database}__s1` /*!40100 DEFAULT CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci */ /*!80016 DEFAULT ENCRYPTION='N' */;
USE `${database}__s1`;
CREATE TABLE `lands` (
  `id` int NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci;
INSERT INTO `lands` VALUES (1),(2);
CREATE TABLE `orders` (
  `id` int NOT NULL AUTO_INCREMENT,
  `item` varchar(9) DEFAULT NULL,
  `price` int NOT NULL DEFAULT '7',
  PRIMARY KEY (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=21 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci;
INSERT INTO `orders` VALUES (3,'i3',7),(4,'i4',7),(5,'i5',7),(7,'i7',7),(10,'i10',7),(11,'i11',7),(14,'i14',7),(16,'i16',7),(18,'i18',7),(20,'i20',7);
-- replica set two
CREATE DATABASE /*!32312 IF NOT EXISTS*/ `${database}` /*!40100 DEFAULT CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci */ /*!80016 DEFAULT ENCRYPTION='N' */;
USE `${database}`;
CREATE DATABASE /*!32312 IF NOT EXISTS*/ `${database}__commits` /*!40100 DEFAULT CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci */ /*!80016 DEFAULT ENCRYPTION='N' */;
USE `${database}__commits`;
CREATE TABLE `bookmarks` (
  `slot` tinyint unsigned NOT NULL,
  `uses` bigint NOT NULL DEFAULT '0',
  PRIMARY KEY (`slot`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `bookmarks` (`slot`) VALUES (0),(1),(2),(3),(4),(5),(6),(7),(8),(9),(10),(11),(12),(13),(14),(15),(16),(17),(18),(19),(20),(21),(22),(23),(24),(25),(26),(27),(28),(29),(30),(31),(32),(33),(34),(35),(36),(37),(38),(39),(40),(41),(42),(43),(44),(45),(46),(47),(48),(49),(50),(51),(52),(53),(54),(55),(56),(57),(58),(59),(60),(61),(62),(63);
CREATE TABLE `marks` (
  `slot` tinyint unsigned NOT NULL,
  `g0` varbinary(8000) NOT NULL DEFAULT '',
  `g1` varbinary(8000) NOT NULL DEFAULT '',
  `g2` varbinary(8000) NOT NULL DEFAULT '',
  `g3` varbinary(8000) NOT NULL DEFAULT '',
  `g4` varbinary(8000) NOT NULL DEFAULT '',
  `g5` varbinary(8000) NOT NULL DEFAULT '',
  `g6` varbinary(8000) NOT NULL DEFAULT '',
  `g7` varbinary(8000) NOT NULL DEFAULT '',
  PRIMARY KEY (`slot`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `marks` (`slot`) VALUES (0),(1),(2),(3),(4),(5),(6),(7),(8),(9),(10),(11),(12),(13),(14),(15),(16),(17),(18),(19),(20),(21),(22),(23),(24),(25),(26),(27),(28),(29),(30),(31),(32),(33),(34),(35),(36),(37),(38),(39),(40),(41),(42),(43),(44),(45),(46),(47),(48),(49),(50),(51),(52),(53),(54),(55),(56),(57),(58),(59),(60),(61),(62),(63),(64),(65),(66),(67),(68),(69),(70),(71),(72),(73),(74),(75),(76),(77),(78),(79),(80),(81),(82),(83),(84),(85),(86),(87),(88),(89),(90),(91),(92),(93),(94),(95);
CREATE TABLE `acted_on` (
  `kind` varchar(16) COLLATE utf8mb4_bin NOT NULL,
  `name` varchar(128) COLLATE utf8mb4_bin NOT NULL,
  `number` bigint unsigned NOT NULL,
  `detail` longtext COLLATE utf8mb4_bin NOT NULL,
  PRIMARY KEY (`kind`,`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `acted_on` VALUES ('CHANGE','1',1,'#Thu Dec 31 04:11:22 UTC 2026\nsettings=SET sql_mode \\= \'ONLY_FULL_GROUP_BY,STRICT_TRANS_TABLES,NO_ZERO_IN_DATE,NO_ZERO_DATE,ERROR_FOR_DIVISION_BY_ZERO,NO_ENGINE_SUBSTITUTION\', lock_wait_timeout \\= 60, timestamp \\= 1798690282.146214, time_zone \\= @@GLOBAL.time_zone, foreign_key_checks \\= @@GLOBAL.foreign_key_checks, explicit_defaults_for_timestamp \\= @@GLOBAL.explicit_defaults_for_timestamp, collation_connection \\= \'utf8mb4_0900_ai_ci\'\nundo_statement=DROP TABLE `orders`\nkind=create\nhome_statement=CREATE TABLE orders (id INT AUTO_INCREMENT PRIMARY KEY, item VARCHAR(9))\nhome_first=0\ntable\\:orders=1\nshard_statement=CREATE TABLE orders (id INT AUTO_INCREMENT PRIMARY KEY, item VARCHAR(9))\n'),('CHANGE','2',2,'#Thu Dec 31 04:11:22 UTC 2026\nsettings=SET sql_mode \\= \'ONLY_FULL_GROUP_BY,STRICT_TRANS_TABLES,NO_ZERO_IN_DATE,NO_ZERO_DATE,ERROR_FOR_DIVISION_BY_ZERO,NO_ENGINE_SUBSTITUTION\', lock_wait_timeout \\= 60, timestamp \\= 1798690282.594595, time_zone \\= @@GLOBAL.time_zone, foreign_key_checks \\= @@GLOBAL.foreign_key_checks, explicit_defaults_for_timestamp \\= @@GLOBAL.explicit_defaults_for_timestamp, collation_connection \\= \'utf8mb4_0900_ai_ci\'\nundo_statement=DROP TABLE `lands`\nkind=create\ntable\\:lands=0\nhome_statement=CREATE TABLE lands (id INT PRIMARY KEY)\nhome_first=0\nshard_statement=CREATE TABLE lands (id INT PRIMARY KEY)\n'),('CHANGE','4',4,'#Thu Dec 31 04:11:24 UTC 2026\nsettings=SET sql_mode \\= \'ONLY_FULL_GROUP_BY,STRICT_TRANS_TABLES,NO_ZERO_IN_DATE,NO_ZERO_DATE,ERROR_FOR_DIVISION_BY_ZERO,NO_ENGINE_SUBSTITUTION\', lock_wait_timeout \\= 60, timestamp \\= 1798690284.265472, time_zone \\= @@GLOBAL.time_zone, foreign_key_checks \\= @@GLOBAL.foreign_key_checks, explicit_defaults_for_timestamp \\= @@GLOBAL.explicit_defaults_for_timestamp, collation_connection \\= \'utf8mb4_0900_ai_ci\'\nundo_statement=ALTER TABLE `orders` DROP COLUMN `price`\nkind=alter\nhome_statement=ALTER TABLE orders ADD COLUMN price INT NOT NULL DEFAULT 7\nhome_first=0\ntable\\:orders=0\nshard_statement=ALTER TABLE orders ADD COLUMN price INT NOT NULL DEFAULT 7\n'),('IDS','orders',1024,''),('OUTCOME','1',1,'#Thu Dec 31 04:11:22 UTC 2026\napplied=1\n'),('OUTCOME','2',2,'#Thu Dec 31 04:11:22 UTC 2026\napplied=1\n'),('SCHEMA','',5,'#Thu Dec 31 04:11:22 UTC 2026\nlands=0\norders=0id\n'),('STEP','4 ${database}__s2',4,'#Thu Dec 31 04:11:24 UTC 2026\nschema=${database}__s2\ndigest=c032c9d761233b5088469a4ace021f0600afb53656b387adb9be5d4aabf23785\ndone=0\n');
CREATE TABLE `decisions` (
  `xid` varbinary(64) NOT NULL,
  `committed` tinyint(1) NOT NULL,
  `participants` varchar(2000) COLLATE utf8mb4_bin NOT NULL DEFAULT '',
  `decided_at` timestamp(3) NOT NULL DEFAULT CURRENT_TIMESTAMP(3),
  PRIMARY KEY (`xid`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
CREATE DATABASE /*!32312 IF NOT EXISTS*/ `${database}__s2` /*!40100 DEFAULT CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci */ /*!80016 DEFAULT ENCRYPTION='N' */;
USE `${database}__s2`;
CREATE TABLE `lands` (
  `id` int NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci;
INSERT INTO `lands` VALUES (1),(2);
CREATE TABLE `orders` (
  `id` int NOT NULL AUTO_INCREMENT,
  `item` varchar(9) DEFAULT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=20 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci;
INSERT INTO `orders` VALUES (1,'i1'),(2,'i2'),(6,'i6'),(8,'i8'),(9,'i9'),(12,'i12'),(13,'i13'),(15,'i15'),(17,'i17'),(19,'i19');
