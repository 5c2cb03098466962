use super::keywords;

keywords! {
    /// One end of a list.
    End {
        /// The head, at index 0.
        #[doc(alias = "LEFT")]
        Front = "LEFT",
        /// The tail.
        #[doc(alias = "RIGHT")]
        Back = "RIGHT",
    }
}
