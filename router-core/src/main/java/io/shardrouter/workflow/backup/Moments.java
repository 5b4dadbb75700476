package io.shardrouter.workflow.backup;

import io.shardrouter.catalog.RestorePoint;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.Comparator;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The restore points of a folder. There may be very many, so they are read anew for each question. */
record Moments(Folder folder, Manifest manifest) {
    /** The last one at or before this time; null if there is none. */
    @Nullable
    RestorePoint upTo(Instant time) throws IOException {
        return best(found -> !found.isAfter(time), Comparator.naturalOrder());
    }

    /** The first one after this time; null if there is none. */
    @Nullable
    RestorePoint after(Instant time) throws IOException {
        return best(found -> found.isAfter(time), Comparator.reverseOrder());
    }

    Instant earliest() throws IOException {
        return Objects.requireNonNull(best(found -> true, Comparator.reverseOrder()))
                .time();
    }

    private @Nullable RestorePoint best(Predicate<Instant> allowed, Comparator<Instant> order) throws IOException {
        String best = null;
        Instant bestTime = null;
        for (StoredFile file : manifest.points) {
            try (BufferedReader lines =
                    new BufferedReader(new InputStreamReader(folder.read(file), StandardCharsets.UTF_8))) {
                for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                    Instant time = Instant.parse(line.substring(0, line.indexOf(' ')));
                    if (allowed.test(time) && (bestTime == null || order.compare(time, bestTime) >= 0)) {
                        best = line;
                        bestTime = time;
                    }
                }
            }
        }
        return best == null ? null : RestorePoint.parse(best);
    }
}
