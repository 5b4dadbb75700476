# Prometheus alert rules. They expect the proxies of one database in one job, whose name begins with "shard-router".
# What all proxies see alike is taken without the instance, so that it alerts once.
groups:
  - name: shard-router-proxies
    rules:
      - alert: ShardRouterProxyDown
        expr: up{job=~"shard-router.*"} == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "The proxy {{ $labels.instance }} gives no metrics"
          description: It is down, or refuses the scrape. Off loopback, a scrape needs HTTPS and a login.
      - alert: ShardRouterNoProxy
        expr: max without (instance) (up{job=~"shard-router.*"}) == 0 or absent(up{job=~"shard-router.*"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No proxy gives metrics
          description: Clients may have no database, and no other of these alerts can fire.
      - alert: ShardRouterStatementsFail
        expr: rate(shardrouter_errors_total{kind="unavailable"}[2m]) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Statements through {{ $labels.instance }} fail for want of a server or of resources"
          description: Run `shard-router status`, and read the proxy's log.
      - alert: ShardRouterInternalErrors
        expr: increase(shardrouter_errors_total{kind="internal"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "The proxy {{ $labels.instance }} has met a fault of its own"
          description: Its log has the details.
      - alert: ShardRouterSlowStatements
        expr: >-
          sum without (shard, tier) (rate(shardrouter_statements_seconds_sum{tier="route"}[5m]))
          / sum without (shard, tier) (rate(shardrouter_statements_seconds_count{tier="route"}[5m])) > 0.25
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Statements for one shard take {{ $value | humanizeDuration }} on {{ $labels.server }}, in the mean"
          description: Look for lock waits and overload there. Set this threshold to what your application needs.
      - alert: ShardRouterPoolExhausted
        expr: shardrouter_pool_waiting > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Clients of {{ $labels.instance }} wait for a connection to {{ $labels.server }}"
          description: Look for slow statements and long transactions, then at max_connections and pool.max-size.

  - name: shard-router-servers
    rules:
      - alert: ShardRouterProblems
        expr: max without (instance) (shardrouter_problems) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: A replica set takes no writes, the catalog has lost something, or the shards cannot be measured
          description: Some statements fail. `shard-router status` names the problem, and docs/recovery.md the remedy.
      - alert: ShardRouterTransactionsMissing
        expr: max without (instance) (shardrouter_set_missing_transactions) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The writable server of {{ $labels.set }} lacks {{ $value }} transactions"
          description: The set is out of service until the loss is repaired or accepted. See docs/recovery.md#lost-writes.
      - alert: ShardRouterServerDown
        expr: min without (instance) (shardrouter_server_up) == 0
        for: 3m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.server }} of {{ $labels.set }} does not answer some or all proxies"
          description: Start it again, or replace it. See docs/recovery.md.
      - alert: ShardRouterSetCanLoseWrites
        expr: min without (instance) (shardrouter_set_lossless) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The next failure in {{ $labels.set }} can lose writes"
          description: "`shard-router advise` says why. See docs/replicas.md."
      # Each proxy knows an upper bound, so the least is the best. 5 is the default of reads.max-lag.
      - alert: ShardRouterReplicaLags
        expr: min without (instance) (shardrouter_server_lag_seconds and shardrouter_server_up == 1) > 5
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.server }} of {{ $labels.set }} is up to {{ $value | humanizeDuration }} behind"
          description: Its reads fall back on other servers.

  - name: shard-router-data
    rules:
      # For a daily backup. A set that has never had one counts as backed up in 1970.
      - alert: ShardRouterBackupIsOld
        expr: time() - max without (instance) (shardrouter_backup_last_timestamp_seconds) > 26 * 3600
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.set }} has no backup from the last 26 hours"
          description: Check what runs `shard-router backup`. See docs/backups.md.
      - alert: ShardRouterShardOverBudget
        expr: >-
          max without (instance)
          (shardrouter_shard_size_bytes / ignoring (shard, set) group_left shardrouter_shard_limit_bytes) > 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "Shard {{ $labels.shard }} is at {{ $value | humanizePercentage }} of budget.max-size"
          description: "`shard-router plan` shows what to do, and `apply` does it."
      - alert: ShardRouterJobStopped
        expr: max without (instance) (shardrouter_jobs{state="stopped"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A job waits to be resumed
          description: An open job keeps DDL waiting. `shard-router jobs` says why it stopped, and how to resume it.
