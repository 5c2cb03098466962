package redgrid.interop;

import java.util.ArrayList;

/** A bean with a constructor for its fields. Jackson 3 writes them in the constructor's order. */
public class Guest extends User {
    private static final long serialVersionUID = 1;

    public Guest(String name, Long id, long visitCount, ArrayList<String> tags) {
        this.name = name;
        this.id = id;
        this.visitCount = visitCount;
        this.tags = tags;
    }
}
