spring:
  redis:
    enable-multi: true
    multi:
      default:
        url: ${REDIS_URL:redis://127.0.0.1:6379}
      reports:
        url: ${REDIS_URL:redis://127.0.0.1:6379}
        database: 1
