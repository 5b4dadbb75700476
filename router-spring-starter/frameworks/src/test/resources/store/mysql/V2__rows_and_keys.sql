SET @home = 'PT';
INSERT INTO countries VALUES (@home, 'Portugal'), ('KE', 'Kenya');
INSERT INTO products_seq VALUES (1);

ALTER TABLE orders ADD CONSTRAINT orders_customer FOREIGN KEY (customer_id) REFERENCES customers (id);
