clusterServersConfig:
  nodeAddresses:
    - "redis://10.0.0.2:7001"
    - "redis://10.0.0.3:7002"
  password: hunter2
  timeout: 2500
  retryInterval: 1500
  scanInterval: 2000
  readMode: "MASTER_SLAVE"
  loadBalancer: !<org.redisson.connection.balancer.RoundRobinLoadBalancer> {}
  natMap:
    "10.0.0.2:7001": "127.0.0.1:7001"
threads: 16
lockWatchdogTimeout: 20000
checkLockSyncedSlaves: true
codec: !<org.redisson.codec.JsonJacksonCodec> {}
transportMode: "NIO"
