# Copy this to shard-router.yml and describe your servers and tables. docs/settings.md has every key.
# ${NAME} is an environment variable, which keeps passwords out of this file and out of command lines.
shard-router:
  database: shop
  username: router
  password: ${MYSQL_PASSWORD}
  zone: ${ZONE:a}                  # where this proxy runs; it reads from servers nearby
  replica-sets:
    one:                           # the first set also holds the catalog and the tables that are not listed
      servers:
        - {address: "db1:3306", zone: a}
        - {address: "db2:3306", zone: b}
    two:
      servers:
        - {address: "db3:3306", zone: a}
        - {address: "db4:3306", zone: b}
  tables:
    customers: {shard-key: id}
    orders: {shard-key: customer_id}
    countries: {type: broadcast}
  proxy:
    listen: ${PROXY_LISTEN:127.0.0.1:3307}
    http: ${PROXY_HTTP:127.0.0.1:8307}
    users:
      - {name: app, password: "${APP_PASSWORD}"}
    # TLS for clients. Off loopback, the metrics and the status page need it too.
    # certificate: proxy.pem
    # private-key: proxy.key
