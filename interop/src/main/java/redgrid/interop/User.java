package redgrid.interop;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** A bean for the codecs to carry. Its fields are not in name order, which some of them care about. */
public class User implements Serializable {
    private static final long serialVersionUID = 1;

    public String name;
    public Long id;
    public long visitCount;
    public ArrayList<String> tags;

    public static User of(String name, Long id, long visitCount, List<String> tags) {
        User user = new User();
        user.name = name;
        user.id = id;
        user.visitCount = visitCount;
        user.tags = new ArrayList<>(tags);
        return user;
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof User user && toString().equals(user.toString());
    }

    @Override
    public int hashCode() {
        return Objects.hash(name, id);
    }

    @Override
    public String toString() {
        return "User[" + name + ", " + id + ", " + visitCount + ", " + tags + "]";
    }
}
