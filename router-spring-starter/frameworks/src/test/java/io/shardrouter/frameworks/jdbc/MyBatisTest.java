package io.shardrouter.frameworks.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardrouter.frameworks.RunsIn;
import io.shardrouter.frameworks.Transactions;
import io.shardrouter.frameworks.jdbc.NoteMapper.Note;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.RowBounds;
import org.apache.ibatis.session.SqlSessionFactory;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.mybatis.spring.SqlSessionTemplate;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.dao.DataIntegrityViolationException;

@RunsIn(JdbcApplication.class)
class MyBatisTest {
    private final List<Note> notes =
            IntStream.rangeClosed(1, Accounts.COUNT).mapToObj(Note::on).toList();

    @Autowired
    NoteMapper mapper;

    @Autowired
    SqlSessionFactory sessions;

    @Autowired
    Transactions in;

    @Autowired
    Accounts accounts;

    @BeforeEach
    void reset() {
        accounts.reset();
    }

    @Test
    void singleInsertsGetTheirIds() {
        notes.subList(0, 10).forEach(mapper::insert);
        in.required(() -> notes.subList(10, Accounts.COUNT).forEach(mapper::insertThenAskForId));
        assertStored(mapper.all(RowBounds.DEFAULT), notes);
    }

    @Test
    void aMultiRowInsertGetsItsIdsInOrder() {
        assertThat(mapper.insertAll(notes)).isEqualTo(Accounts.COUNT);
        assertStored(mapper.all(new RowBounds(5, 3)), notes.subList(5, 8));
    }

    @Test
    void theBatchExecutorGetsItsIdsAndMovesRows() {
        NoteMapper batching = new SqlSessionTemplate(sessions, ExecutorType.BATCH).getMapper(NoteMapper.class);
        in.required(() -> notes.forEach(batching::insert));
        in.required(() -> notes.forEach(note -> {
            note.accountId = Accounts.COUNT + 1 - note.accountId;
            batching.update(note);
        }));
        assertStored(mapper.all(RowBounds.DEFAULT), notes);
    }

    @Test
    void aCursorStreams() {
        mapper.insertAll(notes);
        List<Note> streamed = new ArrayList<>();
        in.readOnly(() -> mapper.stream().forEach(streamed::add));
        assertStored(streamed, notes);
    }

    @Test
    void errorsAreTranslatedAndLeaveNothing() {
        assertThatThrownBy(() -> mapper.insertAll(List.of(Note.on(1), Note.on(2), Note.on(3), Note.on(99))))
                .isInstanceOf(DataIntegrityViolationException.class);
        assertThat(mapper.all(RowBounds.DEFAULT)).isEmpty();
    }

    private static void assertStored(List<Note> found, List<Note> expected) {
        assertThat(found).usingRecursiveFieldByFieldElementComparator().containsExactlyElementsOf(expected);
    }
}
