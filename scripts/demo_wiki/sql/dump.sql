/*M!999999\- enable the sandbox mode */
-- MariaDB dump 10.19  Distrib 10.5.29-MariaDB, for debian-linux-gnu (x86_64)
--
-- Host: localhost    Database: demowiki
-- ------------------------------------------------------

/*!40101 SET NAMES utf8mb4 */;
/*!40103 SET TIME_ZONE='+00:00' */;

--
-- Table structure for table `{table}`
--

DROP TABLE IF EXISTS `{table}`;
{create}

--
-- Dumping data for table `{table}`
--

/*!40000 ALTER TABLE `{table}` DISABLE KEYS */;
INSERT INTO `{table}` VALUES {rows};
/*!40000 ALTER TABLE `{table}` ENABLE KEYS */;

-- Dump completed on 2026-01-01  0:00:00
