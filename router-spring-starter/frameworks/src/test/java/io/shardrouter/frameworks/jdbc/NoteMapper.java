package io.shardrouter.frameworks.jdbc;

import java.util.List;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Mapper;
import org.apache.ibatis.annotations.Options;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.SelectKey;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.cursor.Cursor;
import org.apache.ibatis.session.RowBounds;

@Mapper
public interface NoteMapper {
    String INSERT = "INSERT INTO notes (account_id, body) VALUES (#{accountId}, #{body})";

    class Note {
        Long id;
        int accountId;
        String body;

        static Note on(int accountId) {
            Note note = new Note();
            note.accountId = accountId;
            note.body = "on " + accountId;
            return note;
        }
    }

    @Insert(INSERT)
    @Options(useGeneratedKeys = true, keyProperty = "id")
    int insert(Note note);

    @Insert(INSERT)
    @SelectKey(statement = "SELECT LAST_INSERT_ID()", keyProperty = "id", before = false, resultType = Long.class)
    int insertThenAskForId(Note note);

    @Insert("""
            <script>
              INSERT INTO notes (account_id, body) VALUES
              <foreach collection="list" item="note" separator=",">(#{note.accountId}, #{note.body})</foreach>
            </script>""")
    @Options(useGeneratedKeys = true, keyProperty = "id")
    int insertAll(List<Note> notes);

    @Update("UPDATE notes SET account_id = #{accountId}, body = #{body} WHERE id = #{id}")
    int update(Note note);

    @Select("SELECT id, account_id, body FROM notes ORDER BY id")
    List<Note> all(RowBounds bounds);

    @Select("SELECT id, account_id, body FROM notes ORDER BY id")
    @Options(fetchSize = Integer.MIN_VALUE)
    Cursor<Note> stream();
}
