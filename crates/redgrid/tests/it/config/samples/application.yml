server:
  port: 8080
spring:
  application:
    name: shop
  datasource:
    password: ${DB_PASSWORD}
  data:
    redis:
      host: cache.internal
      port: 6380
      database: 2
      password: 111222
      client-name: ${spring.application.name}
      timeout: 5000
      ssl:
        enabled: true
      lettuce:
        pool:
          max-active: 16
          max-wait: -1ms
