package io.shardrouter.testing;

import java.util.Locale;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Runs a test in a locale for which {@code %d} gives digits that MySQL cannot read. */
public final class NativeDigits implements BeforeEachCallback, AfterEachCallback {
    private final Locale usual = Locale.getDefault(Locale.Category.FORMAT);

    @Override
    public void beforeEach(ExtensionContext context) {
        Locale.setDefault(Locale.Category.FORMAT, Locale.forLanguageTag("ar-EG-u-nu-arab"));
    }

    @Override
    public void afterEach(ExtensionContext context) {
        Locale.setDefault(Locale.Category.FORMAT, usual);
    }
}
