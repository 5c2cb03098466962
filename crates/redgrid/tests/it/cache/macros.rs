use redgrid::cache::Cache;
use redgrid::{Grid, cached};

use crate::support::direct;

#[derive(Debug)]
enum ShopError {
    Unpriced,
    Cache,
}

impl From<redgrid::Error> for ShopError {
    fn from(_: redgrid::Error) -> Self {
        Self::Cache
    }
}

struct Shop {
    prices: Cache<String, usize>,
    queries: usize,
}

impl Shop {
    #[cached(cache = self.prices, key = name)]
    async fn price(&mut self, name: String) -> Result<Option<usize>, ShopError> {
        self.queries += 1;
        if name == "unknown" {
            return Ok(None);
        }
        Ok(Some(name.into_bytes().len().checked_sub(1).ok_or(ShopError::Unpriced)?))
    }
}

#[cached(cache = grid.cache::<(u8, String), String>("entries"), key = (id, entry.to_owned()))]
async fn label(grid: &Grid, id: u8, entry: &str) -> Result<String, Box<dyn std::error::Error + Send + Sync>> {
    Ok(format!("{id} {entry} {}", grid.counter("calls").increment().await?))
}

#[cached(cache = cache, key = name)]
async fn length(cache: &Cache<String, usize>, name: &str) -> redgrid::Result<usize> {
    Ok(name.len())
}

#[tokio::test]
async fn functions_and_methods_run_once_for_each_key() {
    let (server, grid) = direct().await;
    let mut shop = Shop { prices: grid.cache("prices"), queries: 0 };
    for _ in 0..2 {
        assert_eq!(shop.price("tea".into()).await.unwrap(), Some(2));
        assert_eq!(shop.price("unknown".into()).await.unwrap(), None);
        assert!(matches!(shop.price(String::new()).await, Err(ShopError::Unpriced)));
        let grid = grid.clone();
        assert_eq!(tokio::spawn(async move { label(&grid, 7, "x").await }).await.unwrap().unwrap(), "7 x 1");
    }
    assert_eq!((shop.queries, server.cli(["GET", "prices::tea"])), (4, "2".into()));
    assert_eq!(length(&shop.prices, "tea").await.unwrap(), 2);
}
