-- One statement to a line. Every column type, at its limits. The mysqlbinlog of 5.7 misreads a document past 64 KiB.
SET sql_mode = '', time_zone = '+00:00'
CREATE DATABASE kinds CHARACTER SET utf8mb4
CREATE TABLE kinds.numbers (id INT PRIMARY KEY, y YEAR, t TINYINT, tu TINYINT UNSIGNED, note CHAR(3), s SMALLINT, su SMALLINT UNSIGNED, m MEDIUMINT, mu MEDIUMINT UNSIGNED, i INT, iu INT UNSIGNED, b BIGINT, bu BIGINT UNSIGNED, f FLOAT, d DOUBLE, d1 DECIMAL(65,30), d2 DECIMAL(10,0), d3 DECIMAL(4,4), b1 BIT(1), b13 BIT(13), b64 BIT(64))
CREATE TABLE kinds.times (id INT PRIMARY KEY, d DATE, t0 TIME, t1 TIME(1), t4 TIME(4), t6 TIME(6), dt0 DATETIME, dt3 DATETIME(3), dt6 DATETIME(6), ts0 TIMESTAMP NULL, ts2 TIMESTAMP(2) NULL, ts6 TIMESTAMP(6) NULL ON UPDATE CURRENT_TIMESTAMP(6))
CREATE TABLE kinds.texts (id INT PRIMARY KEY, c CHAR(10), wide CHAR(255), v VARCHAR(20), vl VARCHAR(1000), l VARCHAR(20) CHARACTER SET latin1, u VARCHAR(20) CHARACTER SET utf16, bn BINARY(4), vb VARBINARY(300), tb TINYBLOB, bl BLOB, mt MEDIUMTEXT, lb LONGBLOB, e ENUM('a','b''c','3'), s SET('x','y','z','1','2','3','4','5','6'), doubled BIGINT AS (id * 2) STORED, `odd``name` INT)
CREATE TABLE kinds.documents (id INT PRIMARY KEY, j JSON)
CREATE TABLE kinds.shapes (id INT PRIMARY KEY, g GEOMETRY)
CREATE TABLE kinds.parts (id INT PRIMARY KEY, n INT, twice INT AS (n * 2) VIRTUAL) PARTITION BY HASH (id) PARTITIONS 2
/*!80000 CREATE INDEX expression ON kinds.parts ((n + 1)) */
CREATE TABLE kinds.keyless (a INT, b VARCHAR(10))
/*!90000 CREATE TABLE kinds.vectors (id INT PRIMARY KEY, v VECTOR(3)) */
-- inserts
INSERT INTO kinds.numbers VALUES (1, 1901, -128, 0, 'min', -32768, 0, -8388608, 0, -2147483648, 0, -9223372036854775808, 0, -3.402823466e38, -1.7976931348623157e308, -99999999999999999999999999999999999.999999999999999999999999999999, -9999999999, -0.9999, 0, 0, 0)
INSERT INTO kinds.numbers VALUES (2, 2155, 127, 255, 'max', 32767, 65535, 8388607, 16777215, 2147483647, 4294967295, 9223372036854775807, 18446744073709551615, 1.17549435e-38, 4.9e-324, 12345678901234567890123456789012345.000000000000000000000000000001, 1000000000, 0.0001, 1, 8191, 18446744073709551615)
INSERT INTO kinds.numbers VALUES (0, 0, -1, 128, '', -1, 32768, -1, 8388608, -1, 2147483648, -1, 9223372036854775808, 0.1, 0.1e0 + 0.2e0, -0.000000001, 0, 0, 1, 4097, 9223372036854775809)
INSERT INTO kinds.numbers (id) VALUES (3), (4)
INSERT INTO kinds.times VALUES (1, '0000-00-00', '-838:59:59', '-00:00:00.1', '-00:00:01.0001', '-12:34:56.000001', '0000-00-00 00:00:00', '2024-00-00 00:00:00.001', '1000-01-01 00:00:00.000001', 0, 0, 0)
INSERT INTO kinds.times VALUES (2, '9999-12-31', '838:59:59', '23:59:59.9', '100:00:00.9999', '00:00:00.000001', '9999-12-31 23:59:59', '2024-02-29 12:00:00.120', '9999-12-31 23:59:59.999999', '1970-01-01 00:00:01', '2024-03-31 02:30:00.05', '2038-01-19 03:14:07.999999')
INSERT INTO kinds.times (id, t0, t1, t4, t6) VALUES (3, '-00:00:01', '-01:00:00.0', '-00:00:00.9999', '-00:00:00.999999')
INSERT INTO kinds.texts (id, c, wide, v, vl, l, u, bn, vb, tb, bl, mt, lb, e, s, `odd``name`) VALUES (1, 'it''s', REPEAT('é', 255), 'a\\b\n"; -- 😀', REPEAT('x', 300), 'café', 'ü😀', x'6100', x'00ff275c0d0a1a', '', x'c328', 'trailing  ', REPEAT(x'fe', 70000), 'b''c', 'x,6', 1)
INSERT INTO kinds.texts (id, c, v, bn, e, s) VALUES (2, '', 'NULL', x'00000000', '3', ''), (3, NULL, '?', NULL, 'no such', '1')
INSERT INTO kinds.documents VALUES (1, '{"a": [1, -2, 70000, -5000000000, 18446744073709551615, 1.5, 1e100, true, false, null], "é": {"": "q\\"\\\\ \\n 😀 it''s"}}'), (2, 'null'), (3, NULL), (4, '"text"'), (5, '[]'), (6, '-7')
INSERT INTO kinds.documents VALUES (7, JSON_OBJECT('decimal', 1.50, 'date', DATE '2024-02-29', 'time', TIME '-01:02:03.5', 'at', TIMESTAMP '2024-02-29 01:02:03.000004', 'bytes', x'00ff', 'unsigned', CAST(5 AS UNSIGNED), 'third', 1e0 / 3))
/*!80000 INSERT INTO kinds.documents VALUES (8, JSON_ARRAY(REPEAT('y', 70000), 70000, JSON_OBJECT('k', 1))) */
INSERT INTO kinds.shapes VALUES (1, ST_GeomFromText('POINT(1 2)', 4326))
INSERT INTO kinds.shapes VALUES (2, ST_GeomFromText('LINESTRING(0 0,1.5 1)'))
INSERT INTO kinds.parts (id, n) VALUES (1, 1), (2, 2)
INSERT INTO kinds.keyless VALUES (1, 'same'), (1, 'same'), (1, 'SAME'), (NULL, NULL)
/*!90000 INSERT INTO kinds.vectors VALUES (1, STRING_TO_VECTOR('[1.5, -2, 0.1]')), (2, NULL) */
-- changes
UPDATE kinds.parts SET id = id + 1, n = 5 ORDER BY id DESC
DELETE FROM kinds.shapes WHERE id = 1
/*!90000 UPDATE kinds.vectors SET id = id + 10 */
UPDATE kinds.numbers SET id = id + 10, note = 'new' ORDER BY id DESC
UPDATE kinds.times SET t6 = '-00:00:00.5', ts6 = ts6
UPDATE kinds.texts SET v = 'changed'
UPDATE kinds.documents SET id = id + 10
UPDATE kinds.keyless SET a = 2 WHERE b = BINARY 'SAME'
DELETE FROM kinds.keyless WHERE a = 1 LIMIT 1
DELETE FROM kinds.numbers WHERE id IN (10, 13)
DELETE FROM kinds.times WHERE id = 3
DELETE FROM kinds.texts WHERE id = 3
DELETE FROM kinds.documents WHERE id = 14
