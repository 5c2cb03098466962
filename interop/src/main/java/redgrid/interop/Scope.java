package redgrid.interop;

import io.lettuce.core.resource.ClientResources;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.RedisTemplate;
import org.springframework.data.redis.serializer.RedisSerializer;
import org.springframework.expression.Expression;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.expression.spel.support.StandardEvaluationContext;
import org.springframework.expression.spel.support.StandardTypeLocator;

/** One test's variables, threads and clients. Expressions call its public methods by their bare names. */
public final class Scope {
    /** Of two classes with one simple name, the earlier package's wins. */
    private static final List<String> IMPORTS = List.of(
            "redgrid.interop",
            "java.util",
            "java.util.concurrent",
            "java.math",
            "java.time",
            "org.redisson",
            "org.redisson.api",
            "org.redisson.api.listener",
            "org.redisson.api.options",
            "org.redisson.api.stream",
            "org.redisson.api.geo",
            "org.redisson.client.codec",
            "org.redisson.codec",
            "org.springframework.data.redis.cache",
            "org.springframework.data.redis.connection",
            "org.springframework.data.redis.core",
            "org.springframework.data.redis.listener",
            "org.springframework.data.redis.serializer");

    private static final SpelExpressionParser PARSER = new SpelExpressionParser();

    private final StandardTypeLocator types = new StandardTypeLocator(Scope.class.getClassLoader());
    private final StandardEvaluationContext context = new StandardEvaluationContext(this);
    private final Map<Long, ExecutorService> threads = new ConcurrentHashMap<>();
    private final Deque<Runnable> cleanUps = new ConcurrentLinkedDeque<>();

    /** Lettuce's threads, started on first use and shared by every scope. */
    private static final class Lettuce {
        static final ClientResources RESOURCES = ClientResources.create();
    }

    Scope() {
        IMPORTS.forEach(types::registerImport);
        context.setTypeLocator(types);
    }

    /** A Redisson client for the text of a config file. */
    public RedissonClient redisson(String yaml) throws IOException {
        RedissonClient client = Redisson.create(Config.fromYAML(yaml));
        cleanUps.push(() -> client.shutdown(0, 1, TimeUnit.SECONDS));
        return client;
    }

    /** Spring's connection factory, on Lettuce. */
    public RedisConnectionFactory spring(RedisConfiguration servers) {
        var client = LettuceClientConfiguration.builder().clientResources(Lettuce.RESOURCES).build();
        var factory = new LettuceConnectionFactory(servers, client);
        factory.afterPropertiesSet();
        cleanUps.push(factory::destroy);
        return factory;
    }

    /** A template with one serializer for key names, and another for fields, values and members. */
    public RedisTemplate<Object, Object> template(
            RedisConnectionFactory factory, RedisSerializer<?> keys, RedisSerializer<?> values) {
        var template = new RedisTemplate<>();
        template.setConnectionFactory(factory);
        template.setKeySerializer(keys);
        template.setDefaultSerializer(values);
        template.afterPropertiesSet();
        return template;
    }

    /** A lambda: each of the interface's methods evaluates {@code body}, with its arguments as {@code #args}. */
    public Object lambda(Class<?> type, String body) {
        Expression expression = PARSER.parseExpression(body);
        Object identity = new Object();
        return Proxy.newProxyInstance(Scope.class.getClassLoader(), new Class<?>[] {type}, (self, method, args) -> {
            if (method.getDeclaringClass() == Object.class) {
                return method.getName().equals("equals") ? self == args[0] : method.invoke(identity, args);
            }
            var call = new StandardEvaluationContext(this) {
                @Override
                public Object lookupVariable(String name) {
                    return name.equals("args") ? args : context.lookupVariable(name);
                }
            };
            call.setTypeLocator(types);
            return expression.getValue(call);
        });
    }

    /** A loop, which the expression language lacks. */
    public void repeatWhile(String condition, String body) {
        Expression test = PARSER.parseExpression(condition);
        Expression step = PARSER.parseExpression(body);
        while (Boolean.TRUE.equals(test.getValue(context))) {
            step.getValue(context);
        }
    }

    /** Evaluates {@code code} when the scope ends, before its clients shut down. */
    public void onClose(String code) {
        cleanUps.push(() -> evaluate(code));
    }

    Object evaluate(String code) {
        return PARSER.parseExpression(code).getValue(context);
    }

    void set(String variable, Object value) {
        context.setVariable(variable, value);
    }

    Executor thread(long number) {
        return threads.computeIfAbsent(number, unused -> Executors.newSingleThreadExecutor());
    }

    Object close() {
        threads.values().forEach(ExecutorService::shutdownNow);
        cleanUps.forEach(Runnable::run);
        return null;
    }
}
