package redgrid.interop;

import java.util.List;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.AnnotationCacheOperationSource;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.interceptor.CacheInterceptor;

/** A service under Spring's caching annotations. Its results say that Java made them. */
public class Catalog {
    public static Catalog cachedBy(CacheManager manager) {
        var interceptor = new CacheInterceptor();
        interceptor.setCacheOperationSource(new AnnotationCacheOperationSource());
        interceptor.setCacheManager(manager);
        interceptor.afterPropertiesSet();
        interceptor.afterSingletonsInstantiated();
        var proxies = new ProxyFactory(new Catalog());
        proxies.addAdvice(interceptor);
        return (Catalog) proxies.getProxy();
    }

    /** Null for a negative id. */
    @Cacheable("names")
    public String name(long id) {
        return id < 0 ? null : "Java's " + id;
    }

    @Cacheable("pages")
    public String page(String category, int number) {
        return "Java's " + List.of(category, number);
    }

    @CacheEvict("names")
    public void evict(long id) {}

    @CacheEvict(cacheNames = "names", allEntries = true)
    public void clear() {}
}
