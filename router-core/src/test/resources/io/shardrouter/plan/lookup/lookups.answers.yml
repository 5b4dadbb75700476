# What MySQL told the planner. Written by -Dplans.rewrite=true.
? table members
: [[members, InnoDB, [[id, 0, int, int, null, null, 0, false, null, false, false, false, false, false], [email, 1, varchar, varchar(40), utf8mb4, utf8mb4_0900_ai_ci, 40, true, null, false, false, false, false, false], [org, 2, int, int, null, null, 0, true, null, false, false, false, false, false], [badge, 3, int, int, null, null, 0, true, null, false, false, false, false, false], [city, 4, int, int, null, null, 0, true, null, false, false, false, false, false], [age, 5, int, int, null, null, 0, true, null, false, false, false, false, false], [n, 6, int, int, null, null, 0, true, null, false, false, false, false, false]], [[PRIMARY, true, BTREE, [[id, 0]]], [city, false, BTREE, [[city, 0], [age, 0]]], [email, true, BTREE, [[email, 0]]], [seat, true, BTREE, [[org, 0], [badge, 0]]]], &id001 [], *id001]]
? weights of utf8mb4_0900_ai_ci from 0
: ['', '', '', '', '', '', '', '', '', '0201', '0202', '0203', '0204', '0205', '', '', '', '', '', '', '', '', '', '', '', '', '', '', '', '', '', '', '0209', '0260', 030C, '0398', 1C12, '0399', '0396', '0305', '0317', '0318', 038F, '0616', '0222', 020D, '0277', '0394', 1C3D, 1C3E, 1C3F, 1C40, 1C41, 1C42, 1C43, 1C44, 1C45, 1C46, '0239', '0234', 061A, 061B, 061C, '0266', 038E, 1C47, 1C60, 1C7A, 1C8F, 1CAA, 1CE5, 1CF4, 1D18, 1D32, 1D4C, 1D65, 1D77, 1DAA, 1DB9, 1DDD, 1E0C, '1E21', '1E33', '1E71', '1E95', 1EB5, 1EE3, 1EF5, 1EFF, 1F0B, 1F21, '0319', '0395', 031A, '0485', 020B, '0482', 1C47, 1C60, 1C7A, 1C8F, 1CAA, 1CE5, 1CF4, 1D18, 1D32, 1D4C, 1D65, 1D77, 1DAA, 1DB9, 1DDD, 1E0C, '1E21', '1E33', '1E71', '1E95', 1EB5, 1EE3, 1EF5, 1EFF, 1F0B, 1F21, 031B, 061E, 031C, '0620', '', '', '', '', '', '', '0206', '', '', '', '', '', '', '', '', '', '', '', '', '', '', '', '', '', '', '', '', '', '', '', '', '', '', '0209', '0261', 1C11, 1C13, 1C10, 1C14, 061F, '0389', '0489', '0584', 1C47, '0315', 061D, '', '0585', '0486', 04F6, '0617', 1C3F, 1C40, '0483', 1FCB, 038B, 028B, 048C, 1C3E, 1DDD, '0316', 1C3E06261C41, 1C3E06261C3F, 1C4006261C41, '0267', 1C47, 1C47, 1C47, 1C47, 1C47, 1C47, 1C471CAA, 1C7A, 1CAA, 1CAA, 1CAA, 1CAA, 1D32, 1D32, 1D32, 1D32, 1C8F, 1DB9, 1DDD, 1DDD, 1DDD, 1DDD, 1DDD, '0619', 1DDD, 1EB5, 1EB5, 1EB5, 1EB5, 1F0B, 1F50, 1E711E71, 1C47, 1C47, 1C47, 1C47, 1C47, 1C47, 1C471CAA, 1C7A, 1CAA, 1CAA, 1CAA, 1CAA, 1D32, 1D32, 1D32, 1D32, 1C8F, 1DB9, 1DDD, 1DDD, 1DDD, 1DDD, 1DDD, '0618', 1DDD, 1EB5, 1EB5, 1EB5, 1EB5, 1F0B, 1F50, 1F0B]
? SELECT id FROM members WHERE email IN ('a', NULL)
: [[shop, members, members, id, id, 63, 10, 3, 20483, 0]]
? SELECT id FROM members WHERE org = 1
: [[shop, members, members, id, id, 63, 10, 3, 20483, 0]]
? SELECT id FROM members WHERE email = 0
: [[shop, members, members, id, id, 63, 10, 3, 20483, 0]]
? SELECT id FROM members WHERE email = 'a' COLLATE utf8mb4_bin
: [[shop, members, members, id, id, 63, 10, 3, 20483, 0]]
? table posts
: [[posts, InnoDB, [[member_id, 0, int, int, null, null, 0, false, null, false, false, false, false, false], [id, 1, int, int, null, null, 0, false, null, false, false, false, false, false], [n, 2, int, int, null, null, 0, true, null, false, false, false, false, false]], [[PRIMARY, true, BTREE, [[member_id, 0], [id, 0]]]], &id002 [], *id002]]
? SELECT id FROM members WHERE city IN (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16)
: [[shop, members, members, id, id, 63, 10, 3, 20483, 0]]
? table logins
: [[logins, InnoDB, [[k, 0, int, int, null, null, 0, false, null, false, false, false, false, false], [email, 1, varchar, varchar(40), utf8mb4, utf8mb4_0900_ai_ci, 40, true, null, false, false, false, false, false], [city, 2, int, int, null, null, 0, true, null, false, false, false, false, false]], [[PRIMARY, true, BTREE, [[k, 0]]]], &id003 [], *id003]]
? SELECT l.k, m.id FROM logins l JOIN members m ON m.city = l.city WHERE l.k = 1
: [[shop, l, logins, k, k, 63, 10, 3, 20483, 0], [shop, m, members, id, id, 63, 10, 3, 20483, 0]]
? SELECT l.k, m.id FROM logins l JOIN members m ON m.email = l.email WHERE l.k = 1
: [[shop, l, logins, k, k, 63, 10, 3, 20483, 0], [shop, m, members, id, id, 63, 10, 3, 20483, 0]]
? UPDATE members SET id = 9 WHERE email = 'a'
: []
