package io.shardrouter.workflow.backup;

import java.util.regex.Pattern;

/** A file of a folder, with its length and CRC-32C. Its name cannot lead anywhere else. */
record StoredFile(String name, long bytes, long checksum) {
    static final Pattern NAME = Pattern.compile("(\\d{6,15})\\.(definitions|rows|binlog|points)");

    StoredFile {
        if (!NAME.matcher(name).matches()) {
            throw new IllegalArgumentException("it names a file that no backup has");
        }
    }
}
