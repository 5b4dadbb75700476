package io.shardrouter.transaction;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardrouter.config.Server;
import io.shardrouter.mysql.Backend;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.Link;
import io.shardrouter.mysql.SessionSettings;
import java.lang.reflect.Proxy;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class LinksTest {
    private final List<String> calls = new ArrayList<>();
    private final Links links = new Links(new CancelledWhileWaiting(), server -> null);

    @Test
    void aCancelDuringTheWaitForALinkEndsTheStatementAndGivesTheLinkBack() {
        links.statementBegan();
        assertThatThrownBy(() -> links.borrow(null, null))
                .isInstanceOfSatisfying(
                        SQLException.class,
                        error -> assertThat(error.getErrorCode()).isEqualTo(ErrorCode.INTERRUPTED.number()));
        assertThat(calls).containsExactly("release");
    }

    private final class CancelledWhileWaiting implements Backend {
        @Override
        public Link borrow(Server server, SessionSettings settings) {
            links.cancel();
            return (Link) Proxy.newProxyInstance(
                    Link.class.getClassLoader(), new Class<?>[] {Link.class}, (link, method, arguments) -> {
                        if (method.getName().equals("equals")) {
                            return link == arguments[0];
                        }
                        calls.add(method.getName());
                        return null;
                    });
        }

        @Override
        public Link tryBorrow(Server server, SessionSettings settings) {
            return null;
        }

        @Override
        public void retire(Server server) {}

        @Override
        public void abort(Server server) {}
    }
}
