package io.shardrouter.benchmarks.system;

import java.util.List;

/** A question to {@link SalesData}. Each orders its rows completely, so that two answers can be compared. */
record SalesReport(String name, String sql) {
    static final List<SalesReport> ALL = List.of(
            new SalesReport("best customers: 3 tables, colocated", """
                    SELECT c.id, c.name, SUM(l.quantity * l.price) AS revenue
                    FROM customers c
                    JOIN orders o ON o.customer_id = c.id
                    JOIN order_lines l ON l.customer_id = o.customer_id AND l.order_id = o.id
                    WHERE c.segment = 'trade' AND o.placed >= '2024-01-01'
                    GROUP BY c.id, c.name ORDER BY revenue DESC, c.id LIMIT 20"""),
            new SalesReport("countries by month: 4 tables, colocated", """
                    SELECT n.name, MONTH(o.placed) AS month, COUNT(*), SUM(l.quantity * l.price), AVG(l.quantity)
                    FROM countries n
                    JOIN customers c ON c.country_id = n.id
                    JOIN orders o ON o.customer_id = c.id
                    JOIN order_lines l ON l.customer_id = o.customer_id AND l.order_id = o.id
                    WHERE o.placed BETWEEN '2023-01-01' AND '2023-06-30'
                    GROUP BY n.name, month ORDER BY n.name, month"""),
            new SalesReport("returns by category: 3 tables", """
                    SELECT g.name, COUNT(*), SUM(l.quantity), COUNT(DISTINCT l.customer_id)
                    FROM order_lines l
                    JOIN products p ON p.id = l.product_id
                    JOIN categories g ON g.id = p.category_id
                    WHERE l.returned = 1
                    GROUP BY g.name ORDER BY g.name"""),
            new SalesReport("margin by category: 4 tables", """
                    SELECT g.name, o.channel, SUM(l.quantity * (l.price - p.cost)) AS margin
                    FROM orders o
                    JOIN order_lines l ON l.customer_id = o.customer_id AND l.order_id = o.id
                    JOIN products p ON p.id = l.product_id
                    JOIN categories g ON g.id = p.category_id
                    WHERE o.placed BETWEEN '2024-10-01' AND '2024-12-31'
                    GROUP BY g.name, o.channel ORDER BY g.name, o.channel"""),
            new SalesReport("a category's suppliers: 5 tables", """
                    SELECT s.name, c.segment, SUM(l.quantity * l.price) AS revenue
                    FROM categories g
                    JOIN products p ON p.category_id = g.id
                    JOIN suppliers s ON s.id = p.supplier_id
                    JOIN order_lines l ON l.product_id = p.id
                    JOIN customers c ON c.id = l.customer_id
                    WHERE g.name = 'category 7'
                    GROUP BY s.name, c.segment ORDER BY revenue DESC, s.name, c.segment LIMIT 50"""),
            new SalesReport("domestic trade: 6 tables", """
                    SELECT n.name, COUNT(*), SUM(l.quantity * l.price)
                    FROM countries n
                    JOIN customers c ON c.country_id = n.id
                    JOIN orders o ON o.customer_id = c.id
                    JOIN order_lines l ON l.customer_id = o.customer_id AND l.order_id = o.id
                    JOIN products p ON p.id = l.product_id
                    JOIN suppliers s ON s.id = p.supplier_id AND s.country_id = c.country_id
                    WHERE n.region = 1 AND o.placed >= '2024-01-01'
                    GROUP BY n.name ORDER BY n.name"""),
            new SalesReport("unusual orders: correlated, colocated", """
                    SELECT o.channel, COUNT(*), SUM(o.total)
                    FROM orders o
                    WHERE o.placed >= '2024-07-01'
                      AND o.total > 1.5 * (SELECT AVG(h.total) FROM orders h WHERE h.customer_id = o.customer_id)
                    GROUP BY o.channel ORDER BY o.channel"""),
            new SalesReport("deep discounts: correlated", """
                    SELECT COUNT(*), SUM(l.quantity * l.price)
                    FROM products p
                    JOIN order_lines l ON l.product_id = p.id
                    WHERE p.category_id = 3 AND p.cost < 10
                      AND l.price < (SELECT AVG(m.price) / 4 FROM order_lines m WHERE m.product_id = p.id)"""),
            new SalesReport("never returned: NOT EXISTS", """
                    SELECT s.country_id, COUNT(*)
                    FROM products p
                    JOIN suppliers s ON s.id = p.supplier_id
                    WHERE p.category_id < 6
                      AND NOT EXISTS (SELECT 1 FROM order_lines l WHERE l.product_id = p.id AND l.returned = 1)
                    GROUP BY s.country_id ORDER BY s.country_id"""));
}
