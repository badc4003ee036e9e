CREATE TABLE `redirect` (
  `rd_from` int(10) unsigned NOT NULL,
  `rd_namespace` int(11) NOT NULL,
  `rd_title` varbinary(255) NOT NULL,
  `rd_interwiki` varbinary(32) DEFAULT NULL,
  `rd_fragment` varbinary(255) DEFAULT NULL,
  PRIMARY KEY (`rd_from`)
) ENGINE=InnoDB DEFAULT CHARSET=binary;
