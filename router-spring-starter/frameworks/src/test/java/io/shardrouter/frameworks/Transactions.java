package io.shardrouter.frameworks;

import org.springframework.transaction.annotation.Isolation;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;

/** Runs work under each form of {@code @Transactional}. */
public class Transactions {
    @Transactional
    public void required(Runnable work) {
        work.run();
    }

    @Transactional(readOnly = true)
    public void readOnly(Runnable work) {
        work.run();
    }

    @Transactional(propagation = Propagation.REQUIRES_NEW)
    public void requiresNew(Runnable work) {
        work.run();
    }

    @Transactional(propagation = Propagation.NESTED)
    public void nested(Runnable work) {
        work.run();
    }

    @Transactional(isolation = Isolation.READ_COMMITTED)
    public void readCommitted(Runnable work) {
        work.run();
    }

    @Transactional(timeout = 1)
    public void withinOneSecond(Runnable work) {
        work.run();
    }
}
